# Each target does its own set-up, in the virtual environment .venv.
PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin
PIP := $(BIN)/python -m pip --disable-pip-version-check --quiet
CPP_FILES = $(shell find csrc -type f)

.PHONY: demo test lint format bench build clean
.PRECIOUS: $(VENV)/has-%

demo: $(VENV)/has-demo build
	@$(BIN)/python examples/flights.py

test: $(VENV)/has-test build
	$(BIN)/python -m pytest $(ARGS)

lint: $(VENV)/has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	@$(BIN)/clang-format --dry-run --Werror $(CPP_FILES)

format: $(VENV)/has-lint
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .
	@$(BIN)/clang-format -i $(CPP_FILES)

bench: $(VENV)/has-bench build
	$(BIN)/python benchmarks/training.py leaves --peers XGBoost LightGBM
	$(BIN)/python benchmarks/scoring.py own

build: $(VENV)/has-tools
	@$(BIN)/python setup.py --quiet build_ext --inplace

clean:
	rm -rf build dist src/*.egg-info
	find src -name '*.so' -delete

$(VENV)/has-tools: pyproject.toml
	@command -v $(PYTHON) >/dev/null || \
		{ echo "hornbeam needs Python 3.11 or newer, but '$(PYTHON)' was not found."; exit 1; }
	@CXX="$(CXX)" $(PYTHON) build_tools/check_tools.py
	@echo "Setting up $(VENV)"
	@test -x $(BIN)/pip || $(PYTHON) -m venv $(VENV)
	@$(BIN)/python build_tools/check_tools.py --build-requirements > $(VENV)/build-requirements.txt
	@$(PIP) install -r $(VENV)/build-requirements.txt
	@touch $@

$(VENV)/has-%: $(VENV)/has-tools | build
	@echo "Installing hornbeam with its '$*' extra"
	@$(PIP) install --no-build-isolation --editable ".[$*]"
	@touch $@
