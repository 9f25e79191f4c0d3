PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready

.PHONY: demo test lint docs benchmark

# The path goes through the environment, so that the shell never reads it as a command.
demo: export DEMO_SOURCE = $(or $(value SOURCE),simulator)
demo: $(READY)
	$(BIN)/radar-despeckle demo --source "$$DEMO_SOURCE"

# ROS installs pytest plug-ins that need an older pytest, and these tests use none.
test: lint
	PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 $(BIN)/python -m pytest

lint: $(READY)
	$(BIN)/python -m ruff check .
	$(BIN)/python -m ruff format --check .
	$(BIN)/python -m mypy
	$(BIN)/lint-imports --no-cache

docs: $(READY)
	$(BIN)/python scripts/update_docs.py

benchmark: $(READY)
	$(BIN)/python benchmarks/run_all.py

$(READY): setup.py requirements-dev.txt scripts/setup_venv.py
	$(PYTHON) scripts/setup_venv.py
	touch $@
