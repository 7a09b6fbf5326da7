PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check
PYTEST := $(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist worksteal

# Without its cache of compiled files, every process that a test starts would compile Django again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: help demo test test-all lint format constraints

help:
	@echo "make demo         serve a portal with sample data (ARGS='--port 8001')"
	@echo "make test         run the quick tests (ARGS='-k recall')"
	@echo "make test-all     also the sweeps, and those that need a browser, an agent or a server"
	@echo "make lint         check style, types, imports and migrations"
	@echo "make format       mend what ruff can"
	@echo "make constraints  pin the newest dependencies in constraints.txt"

demo: $(VENV)/.runtime
	exec $(BIN)/memoryportal serve --demo $(ARGS)

test: $(VENV)/.dev
	$(PYTEST) -m 'not slow' $(ARGS)

test-all: $(VENV)/.dev
	$(PYTEST) $(ARGS)

lint: $(VENV)/.dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/python manage.py makemigrations --check --dry-run --settings tests.settings

format: $(VENV)/.dev
	$(BIN)/ruff check --fix-only
	$(BIN)/ruff format

constraints: | $(BIN)/python
	$(INSTALL) --dry-run --ignore-installed --report $(VENV)/resolved.json '.[dev,postgres]'
	$(BIN)/python .ci/pins.py $(VENV)/resolved.json > constraints.txt

$(VENV)/.runtime: pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing Memory Portal into $(VENV) ..."
	$(INSTALL) --constraint constraints.txt --editable .
	touch $@

$(VENV)/.dev: pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing Memory Portal and its checks into $(VENV) ..."
	$(INSTALL) --constraint constraints.txt --editable '.[dev]'
	touch $@ $(VENV)/.runtime

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(not (3, 11) <= sys.version_info < (3, 15))' || \
		{ echo "Python 3.11 to 3.14 is needed. Name one: make PYTHON=python3.12"; exit 1; }
	$(PYTHON) -m venv $(VENV) || { rm -f $@; exit 1; }
