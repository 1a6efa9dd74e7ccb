# The real harnesses, at pinned versions, in a scratch folder. Pi needs Node 22.19 or newer.
harnesses="${AX_TEST_HARNESSES:-/tmp/ax-harnesses}"
mkdir -p "$harnesses"
if ! { command -v ip && command -v ps; } > /dev/null; then
    apt-get update -qq && apt-get install -y -qq --no-install-recommends iproute2 procps
fi
[ -x "$harnesses/node/bin/node" ] || micromamba create -y -q -p "$harnesses/node" -c conda-forge 'nodejs>=22.19,<23'
PATH="$harnesses/node/bin:$PATH" npm install --prefix "$harnesses" --ignore-scripts --no-audit --no-fund --no-package-lock \
    @anthropic-ai/claude-code@2.1.358 @openai/codex@0.177.3 opencode-ai@1.19.5 @earendil-works/pi-coding-agent@1.10.0 \
    @google/gemini-cli@0.72.0 @github/copilot@1.0.102
export AX_TEST_HARNESSES="$harnesses"
