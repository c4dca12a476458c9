PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test soak bench paper

# make demo, or make demo GRAPH=edges.csv, perhaps with OPTIONS='{from: 3, to: 5}'
demo: .venv/installed
	@mkdir -p out && rm -f out/demo.db
ifdef GRAPH
	$(BIN)/graphalgo load out/demo.db --edges "$$GRAPH" --options "$$OPTIONS"
	$(BIN)/graphalgo run out/demo.db examples/embed.gql
else
	$(BIN)/graphalgo run out/demo.db examples/communities.gql
endif
	@$(BIN)/python examples/nearest.py out/demo.db

test: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest

# The tests of faults and bad input, with many more seeds: about half an hour
soak: .venv/installed-dev
	GRAPHALGO_SOAK=1 $(BIN)/pytest tests/test_faults.py tests/test_generated.py tests/test_mutated_files.py

# make bench ARGS="speed --line PATH"; see docs/benchmarks.md
bench: .venv/installed-dev
	$(BIN)/python -m compileall -q graphalgo
	$(BIN)/python -m benchmarks $(ARGS)

# The five methods on three graphs: prints the table of docs/comparison.md, and draws its plot
paper: .venv/installed-dev
	$(BIN)/python -m benchmarks.paper docs/comparison.png

.venv/installed: pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "graphalgo needs Python 3.11 or later: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable .
	@touch $@

.venv/installed-dev: .venv/installed
	$(BIN)/pip install --quiet --editable ".[dev]"
	@touch $@
