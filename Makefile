PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin

.PHONY: run test lint dev

# Read your history and show it at a glance. With no history, run the demo.
run: $(VENV)/.installed
	@$(BIN)/ax ingest --json > /dev/null
	@if $(BIN)/ax sessions list --limit=1 --json | grep -q '"id"'; then $(BIN)/ax; \
	else echo "No agent history was found on this machine, so here is the demo."; $(BIN)/ax demo; fi

test: dev
	$(BIN)/pytest -n auto --dist worksteal

lint: dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/python scripts/cli_reference.py --check

dev: $(VENV)/.installed-dev

$(VENV)/.installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --disable-pip-version-check --editable .
	@touch $@

$(VENV)/.installed-dev: $(VENV)/.installed
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[dev]'
	@touch $@

# Opt-in: fetches llama.cpp and a tiny model (about 1.5 GB; needs micromamba), and runs axctl.ai against them.
MODEL_DIR ?= $(abspath $(VENV))/model
.PHONY: test-model
test-model: dev
	$(BIN)/pip install --quiet --disable-pip-version-check huggingface_hub
	PATH="$(abspath $(BIN)):$$PATH" tests/ai/real/fetch_model.sh $(MODEL_DIR)
	AX_TEST_MODEL_DIR=$(MODEL_DIR) $(BIN)/pytest -s tests/ai/real
