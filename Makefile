PYTHON ?= python3
VENV ?= .venv
OMP_VERSION ?= 18.1.16
BIN := $(VENV)/bin
OMP := .tools/omp-$(OMP_VERSION)

.PHONY: demo test lint omp

demo: $(VENV)/.installed
	mkdir -p demo
	$(BIN)/aiwg deploy omp --target demo --source starter

test: $(VENV)/.dev omp
	AIWG_TEST_OMP=$(OMP) $(BIN)/pytest -n auto $(ARGS)

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Without npm, the tests that need the real OMP skip and say why.
omp: $(if $(shell command -v npm),$(OMP)/.installed)

$(OMP)/.installed:
	mkdir -p $(OMP)
	npm install --prefix $(OMP) --no-audit --no-fund --no-package-lock --loglevel=error \
		@oh-my-pi/pi-coding-agent@$(OMP_VERSION) bun@1.5.0 typescript@5 @types/bun
	touch $@

$(VENV)/.installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --disable-pip-version-check --editable .
	touch $@

$(VENV)/.dev: $(VENV)/.installed
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[dev]'
	touch $@
