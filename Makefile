PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt --editable

.PHONY: demo test test-services drill lint bench

demo: $(VENV)/installed
	$(BIN)/crawl-pipeline demo

test: $(VENV)/installed-test
	$(BIN)/pytest --numprocesses auto

test-services: $(VENV)/installed-test $(VENV)/installed-celery
	tests/services/install
	$(BIN)/pytest -m services

drill: $(VENV)/installed-test
	$(BIN)/pytest --numprocesses auto -m '' tests/drill

lint: $(VENV)/installed-lint $(VENV)/installed-celery
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/sqlfluff lint sql
	$(BIN)/lint-imports

bench: $(VENV)/installed-bench
	$(BIN)/python -m benchmarks

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/installed: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) .
	@touch $@

$(VENV)/installed-%: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) '.[$*]'
	@touch $@
