PYTHON ?= python3
IU_XRAY ?= $(wildcard ../shared/data/iu_xray)
BIN := .venv/bin
INSTALLED := .venv/.installed

.PHONY: install demo test test-quick lint bench gpu-check

install: $(INSTALLED)

$(INSTALLED): pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@

demo: install
	$(BIN)/rewardtune demo

# One worker more than two cores, since many tests wait. tests/support/scheduling.py sets the order.
test: install
	$(BIN)/pytest --numprocesses 3 --dist loadgroup --no-loadscope-reorder

test-quick: install
	$(BIN)/pytest --numprocesses 2 --dist loadgroup -m quick

bench: install
	$(BIN)/python -m benchmarks.performance $(if $(IU_XRAY),--iu '$(IU_XRAY)')

gpu-check:
	$(PYTHON) -m benchmarks.gpu_check $(if $(IU_XRAY),--iu '$(IU_XRAY)')

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
