#!/bin/sh
# Builds what test_real_model.py needs in the folder given: llama-server, and SmolLM2-135M as a GGUF file.
# Needs micromamba and hf (from huggingface_hub), and about 1.5 GB. Ollama only converts the weights.
set -eu
mkdir -p "$1" && cd "$1"
[ -f smol.gguf ] && exit 0
micromamba create -q -y -p ./llama -c conda-forge 'llama.cpp=9222=cpu*'
micromamba create -q -y -p ./ollama -c conda-forge 'ollama=0.24.0=cpu*'
hf download HuggingFaceTB/SmolLM2-135M-Instruct --include '*.json' --include '*.safetensors' --local-dir smol
export PATH="$PWD/llama/bin:$PWD/ollama/bin:$PATH" HOME="$PWD" OLLAMA_HOST=127.0.0.1:11500 OLLAMA_NO_CLOUD=1
ollama serve >ollama.log 2>&1 &
server=$!
trap 'kill $server' EXIT
until ollama list >/dev/null 2>&1; do kill -0 $server; sleep 0.2; done
echo 'FROM ./smol' >Modelfile
ollama create smol
llama-quantize "$(ollama show smol --modelfile | sed -n 's/^FROM //p')" smol.gguf Q8_0 1
