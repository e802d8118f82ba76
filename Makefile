PYTHON ?= python3
IU_XRAY ?= $(wildcard ../shared/data/iu_xray)
BIN := .venv/bin
INSTALLED := .venv/.installed

.PHONY: install demo test lint bench

install: $(INSTALLED)

$(INSTALLED): pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@

demo: install
	$(BIN)/rewardtune demo

test: install
	$(BIN)/pytest --numprocesses 2 --dist loadfile

bench: install
	$(BIN)/python -m benchmarks.performance $(if $(IU_XRAY),--iu '$(IU_XRAY)')

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
