PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin

.PHONY: run test lint dev

# Read your history and print its lessons. With no history, run the demo.
run: $(VENV)/.installed
	@$(BIN)/ax ingest --json > /dev/null
	@if $(BIN)/ax sessions list --limit=1 --json | grep -q '"id"'; then $(BIN)/ax lessons; \
	else echo "No agent history was found on this machine, so here is the demo."; $(BIN)/ax demo; fi

test: dev
	$(BIN)/pytest -n auto

lint: dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

dev: $(VENV)/.installed-dev

$(VENV)/.installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --disable-pip-version-check --editable .
	@touch $@

$(VENV)/.installed-dev: $(VENV)/.installed
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[dev]'
	@touch $@
