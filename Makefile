PYTHON ?= python3
VENV ?= .venv
OMP_VERSION ?= 19.9.4
BIN := $(VENV)/bin
OMP := .tools/omp-$(OMP_VERSION)
WINE ?= $(firstword $(shell command -v wine64) $(wildcard /usr/lib/wine/wine64) wine)
WINE_HOME ?= .tools/wine
WINE_PACKAGES := $(WINE_HOME)/python/Lib/site-packages
WINE_PIP := $(BIN)/pip install --quiet --disable-pip-version-check --target $(WINE_PACKAGES) \
	--upgrade --platform win_amd64 --python-version 3.11 --only-binary=:all:
NPM_FLAGS := --no-audit --no-fund --no-package-lock --loglevel=error

.PHONY: demo test test-wine lint omp benchmark

demo: $(VENV)/.installed
	mkdir -p demo
	$(BIN)/aiwg deploy omp --target demo --source starter

test: $(VENV)/.dev omp
	AIWG_TEST_OMP=$(OMP) $(BIN)/pytest -n auto $(ARGS)

# Tests the wheel with Windows' Python. Needs wine64 and micromamba, and is not part of CI.
# Under Wine, Python cannot write to a redirected file, so its output goes through a pipe.
test-wine: SHELL := bash -o pipefail
test-wine: $(WINE_HOME)/.installed
	rm -rf $(WINE_HOME)/dist
	$(BIN)/python -m build --outdir $(WINE_HOME)/dist >/dev/null
	$(WINE_PIP) --no-deps $(WINE_HOME)/dist/*.whl
	printf '%s\n' 'Z:$(CURDIR)' >$(WINE_PACKAGES)/checkout.pth
	WINEPREFIX=$(abspath $(WINE_HOME))/prefix WINEDEBUG=-all PYTHONSAFEPATH=1 \
		$(WINE) $(WINE_HOME)/python/python.exe -m pytest -o pythonpath= -m 'not omp' -rfE \
		$(ARGS) </dev/null 2>&1 | cat

$(WINE_HOME)/.installed: $(VENV)/.dev
	rm -rf $(WINE_HOME)/python
	micromamba create --yes --quiet --prefix $(abspath $(WINE_HOME))/python --platform win-64 \
		--channel conda-forge python=3.11
	$(BIN)/python -m build --outdir $(WINE_HOME)/dist >/dev/null
	$(WINE_PIP) $(WINE_HOME)/dist/*.whl colorama hypothesis pyfakefs pytest
	touch $@

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Times the installed wheel against its peers. CORPUS is an AIWG root.
benchmark: $(VENV)/.dev
	npm install --prefix .tools/peers $(NPM_FLAGS) @intellectronica/ruler@0.3.44 skills@1.8.1 node@22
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
