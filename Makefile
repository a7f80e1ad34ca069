VERSIONED := python$(file < .python-version)
PYTHON ?= $(VERSIONED)
WORKSPACE ?= .
STUDIES ?= all
PARTS ?= all
SEEDS ?= 3
PORT ?= 5000

PEER ?= workspaces/peer

BIN := .venv/bin
INSTALLED := .venv/installed
# Recipes read these from the environment, so that a path may hold any character.
export DATA GC10 SCALE SEEDS STUDIES WORKSPACE
LAB = $(BIN)/defect-lab $(1) "workspace=$$WORKSPACE"

.PHONY: help install demo reproduce-paper benchmark ui lint test test-gpu test-install test-slurm test-soak

help:
	@echo "make demo             a small ablation on generated images, with its report"
	@echo "make reproduce-paper  [DATA=dir] [GC10=dir] [SCALE=paper|cpu|smoke] [SEEDS=3] [STUDIES=a,b]"
	@echo "make benchmark        [DATA=dir] [PARTS=...] times defect-lab against Ultralytics"
	@echo "make ui               [PORT=5000] opens the runs in MLflow"
	@echo "make test, lint, test-gpu, test-install, test-slurm, test-soak"

install: $(INSTALLED)

$(INSTALLED): .python-version pyproject.toml constraints.txt
	test -x $(BIN)/$(VERSIONED) || $(PYTHON) -m venv --clear .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@

demo: $(INSTALLED)
	$(call LAB,train -m study=demo)
	$(call LAB,report study=demo)
	@echo "make ui shows these runs in MLflow."

reproduce-paper: $(INSTALLED)
	@PATH="$(CURDIR)/$(BIN):$$PATH" scripts/reproduce-paper.sh $(ARGS)

$(PEER)/installed: benchmarks/requirements.txt
	$(PYTHON) -m venv $(PEER)
	$(PEER)/bin/python -m pip install --quiet --requirement $<
	touch $@

benchmark: $(INSTALLED) $(PEER)/installed
	$(BIN)/python -m benchmarks $(PARTS) --peer $(PEER)/bin/python $${DATA:+--data "$$DATA"} $(ARGS)

ui: $(INSTALLED)
	$(call LAB,ui port=$(PORT))

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

test: $(INSTALLED)
	$(BIN)/pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder --durations 15

test-gpu: $(INSTALLED)
	$(BIN)/pytest -m cuda --numprocesses 4

test-install: $(INSTALLED)
	$(BIN)/pytest -m install

test-slurm: $(INSTALLED)
	scripts/with-slurm.sh $(BIN)/pytest -m slurm

test-soak: $(INSTALLED)
	$(BIN)/pytest -m soak
