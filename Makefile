PYTHON ?= python3
TORCH ?= torch==2.13.0
BIN := .venv/bin
EXAMPLE := src/manikin/assets/example

.PHONY: demo studio test check

demo: .venv/ready
	$(BIN)/manikin repose $(EXAMPLE)/front.jpg $(EXAMPLE)/side.jpg $(EXAMPLE)/back.jpg \
		--pose walk -o out/walk.png --explain out/walk.explain.png
	$(BIN)/manikin generate "a woman in a long red dress and black boots" --seed 0 -o out/red.png

studio: .venv/ready
	$(BIN)/pip install --quiet --editable '.[studio]'
	$(BIN)/manikin studio

test: .venv/dev
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadfile

check: .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

.venv/dev: .venv/ready
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@

.venv/ready: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet $(TORCH)
	$(BIN)/pip install --quiet --editable .
	touch $@
