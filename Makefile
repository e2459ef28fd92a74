# `make demo` and `make test` need only Python 3.11 or newer, git and make.
PYTHON ?= python3
CORES ?= all
BIN := $(CURDIR)/.venv/bin
# Named after its file's content, so that checkouts share it and an edit makes a new one.
DEV := $(HOME)/.cache/medpodium/dev-$(firstword $(shell cksum envs/dev.yaml))
PYTEST := $(DEV)/bin/python -m pytest --numprocesses 2 --dist loadgroup

export PATH := $(BIN):$(PATH)
# Packages that are installed without byte-code start two to three times slower.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: environments setup demo test unit lint speed

setup: .venv/installed
	@$(BIN)/python -m medpodium.workflow.conda

demo: setup
	$(BIN)/snakemake --cores $(CORES) --quiet rules

test: environments $(DEV)/installed
	$(PYTEST) $(TESTS)

# Beforehand, or else two tests would build one at once. So would two condas that share a cache.
environments: setup $(DEV)/installed
	$(BIN)/snakemake --cores 1 --conda-create-envs-only --quiet all --directory '$(DEV)/demo'

unit: setup $(DEV)/installed
	$(PYTEST) -m "not workflow and not slow" $(TESTS)

lint: setup $(DEV)/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(DEV)/bin/mypy
	$(BIN)/snakefmt --check Snakefile rules
	$(BIN)/snakemake --lint

# All benchmarks, or one with its arguments: make speed SPEED="scoring.py --seed 1"
ALL_SPEED := start_up scoring ranking duplicates preprocessing inference training methods \
	full_size recorded
speed: export PYTHONPATH := $(CURDIR)/scripts:$(CURDIR)/tests:$(DEV)/peers
speed: setup $(DEV)/peers
	@for each in $(if $(SPEED),'$(SPEED)',$(ALL_SPEED:=.py)); do \
		$(DEV)/bin/python speed/$$each || exit; done

$(DEV)/peers: | $(DEV)/installed
	$(DEV)/bin/python -m pip install --quiet --no-deps --target '$@' -r speed/requirements.txt

.venv/installed: pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "medpodium needs Python 3.11 or newer. Name one: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable '.[lint]'
	touch $@

$(DEV)/installed: | setup
	rm -rf '$(DEV)'
	$(BIN)/conda env create --quiet --prefix '$(DEV)' --file envs/dev.yaml > /dev/null
	touch $@
