PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin

SLOW := browser or dask or database or matrix

.PHONY: run test test-all lint bench pictures try-image

run: $(VENV)/requirements.installed
	$(BIN)/python -m fitboard

test: $(VENV)/requirements-dev.installed
	$(BIN)/python -m pytest -n 2 --dist loadgroup -m "not ($(SLOW))"

test-all: test
	$(BIN)/python -m pytest -n 2 --dist loadgroup -m "$(SLOW)"

lint: $(VENV)/requirements-dev.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# `make bench ONLY="models tables"` runs some of them.
bench: $(VENV)/requirements-bench.installed
	$(BIN)/python -m benchmarks $(ONLY)

# Renews the screenshots of the guide.
pictures: $(VENV)/requirements-dev.installed
	PICTURES=1 $(BIN)/python -m pytest tests/browser/test_guide.py

# Builds the Dockerfile with podman, and uses it. BASE=IMAGE takes the place of its base image.
try-image: $(VENV)/requirements-dev.installed
	$(BIN)/python -m tests.try_image $(BASE)

$(VENV)/%.installed: %.txt requirements.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet -r $<
	touch $@

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)
