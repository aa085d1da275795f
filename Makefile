# Override any of these: make run TORCH="torch==2.14.1" PYTHON=python3.12
PYTHON ?= python3
VENV ?= .venv
TORCH ?= torch==2.13.0
ARGS ?= --demo

BIN := $(VENV)/bin
INSTALLED := $(VENV)/installed

.PHONY: run test lint install

run: install
	@sh scripts/qt-libraries.sh window
	$(BIN)/mqc-gui $(ARGS)

test: install
	@sh scripts/qt-libraries.sh offscreen
	$(BIN)/python -m pytest

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# The marker holds what was installed, so a change to the dependencies or to TORCH installs again.
install:
	@wanted="$(TORCH) $$(cksum < pyproject.toml) $(CURDIR)"; \
	if [ "$$(cat $(INSTALLED) 2>/dev/null)" != "$$wanted" ]; then \
		$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or newer is needed. Name it with PYTHON=.")' && \
		{ [ -x $(BIN)/pip ] || $(PYTHON) -m venv $(VENV); } && \
		$(BIN)/python -m pip install "$(TORCH)" -e ".[dev]" && \
		echo "$$wanted" > $(INSTALLED); \
	fi
