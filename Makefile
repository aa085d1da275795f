# Override any of these: make run TORCH="torch==2.14.1" PYTHON=python3.12
PYTHON ?= python3
VENV ?= .venv
TORCH ?= torch==2.13.0
EXTRAS ?= dev
ARGS ?= --demo

BIN := $(VENV)/bin
INSTALLED := $(VENV)/installed

EXTRAS_VENV ?= .venv-extras
EXTRAS_TORCH ?= torch==2.14.1 torchvision==0.29.1

.PHONY: run test test-extras walk-throughs lint install

run: install
	@sh scripts/qt-libraries.sh window
	$(BIN)/mqc-gui $(ARGS)

# Two processes share the cores, so a thread that spins while it waits only takes time from the other.
test: export OMP_WAIT_POLICY = PASSIVE
test: install
	@sh scripts/qt-libraries.sh offscreen
	$(BIN)/python -m pytest -n 2 --dist worksteal

walk-throughs: install
	@sh scripts/qt-libraries.sh offscreen
	$(BIN)/python -m pytest -m walk_through

# torchvision is built for one torch, so the learned flow models and the trainers' loaders are tested in an
# environment of their own.
test-extras:
	@$(MAKE) --no-print-directory install VENV=$(EXTRAS_VENV) TORCH="$(EXTRAS_TORCH)" EXTRAS=dev,raft,ptlflow
	$(EXTRAS_VENV)/bin/python -c 'import ptlflow, torchvision'
	$(EXTRAS_VENV)/bin/python -m pytest -m learned_flow

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# The marker holds what was installed, so a change to the dependencies or to TORCH installs again.
install:
	@wanted="$(TORCH) $(EXTRAS) $$(cksum < pyproject.toml) $(CURDIR)"; \
	if [ "$$(cat $(INSTALLED) 2>/dev/null)" != "$$wanted" ]; then \
		$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or newer is needed. Name it with PYTHON=.")' && \
		{ [ -x $(BIN)/pip ] || $(PYTHON) -m venv $(VENV); } && \
		$(BIN)/python -m pip install $(foreach each,$(TORCH),"$(each)") -e ".[$(EXTRAS)]" && \
		echo "$$wanted" > $(INSTALLED); \
	fi
