PYTHON ?= python3
VENV ?= .venv
OMP_VERSION ?= 18.1.16
BIN := $(VENV)/bin
OMP := .tools/omp-$(OMP_VERSION)
NPM_FLAGS := --no-audit --no-fund --no-package-lock --loglevel=error

.PHONY: demo test lint omp benchmark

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

# Times the installed wheel against its peers. CORPUS is an AIWG root.
benchmark: $(VENV)/.dev
	npm install --prefix .tools/peers $(NPM_FLAGS) @intellectronica/ruler@0.3.44 skills@1.7.4 node@22
	$(BIN)/python -m tests.benchmark.run --peers .tools/peers/node_modules/.bin $(ARGS) $(CORPUS)

# Without npm, the tests that need the real OMP skip and say why.
omp: $(if $(shell command -v npm),$(OMP)/.installed)

$(OMP)/.installed:
	mkdir -p $(OMP)
	npm install --prefix $(OMP) $(NPM_FLAGS) \
		@oh-my-pi/pi-coding-agent@$(OMP_VERSION) bun@1.5.0 typescript@5 @types/bun
	touch $@

$(VENV)/.installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --disable-pip-version-check --editable .
	touch $@

$(VENV)/.dev: $(VENV)/.installed
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[dev]'
	touch $@
