PYTHON ?= python3
TORCH ?= torch==2.13.0
BIN := .venv/bin
EXAMPLE := src/manikin/assets/example

.PHONY: demo test check

demo: .venv/ready
	$(BIN)/manikin repose $(EXAMPLE)/front.jpg $(EXAMPLE)/side.jpg $(EXAMPLE)/back.jpg \
		--pose walk -o out/walk.png --explain out/walk.explain.png

test: .venv/ready
	$(BIN)/pytest

check: .venv/ready
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

.venv/ready: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet $(TORCH)
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@
