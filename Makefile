# Each target does its own set-up, in the virtual environment .venv.
PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin
PIP := $(BIN)/python -m pip --disable-pip-version-check --quiet
CPP_FILES = $(shell find csrc fuzz tests/native examples benchmarks bindings \
	-name '*.java' -o -name '*.[ch]' -o -name '*.[ch]pp' -o -name '*.inc')
# $(call without,TESTS) leaves out single tests, and does not even import whole files and folders.
without = $(foreach test,$(1),$(if $(findstring ::,$(test)),--deselect,--ignore)=$(test))

.PHONY: demo test test-library test-bindings lint format sanitize sanitize-memory sanitize-threads fuzz bench
.PHONY: build build-sanitized build-fuzzed fuzz-c_reader wheel test-installs test-oldest test-newest clean
.PRECIOUS: $(VENV)/has-%

demo: $(VENV)/has-demo build
	@$(BIN)/python examples/flights.py

# The peers' idle OpenMP threads would spin on the cores that other tests need.
test: $(VENV)/has-test build
	OMP_WAIT_POLICY=passive $(BIN)/python -m pytest -n auto --maxprocesses=4 --dist=worksteal $(ARGS)

# The target that builds the wheel which the next three test: this, or portable-wheel.
WHEEL ?= wheel

test-installs: $(WHEEL)
	$(BIN)/python build_tools/check_installs.py

# These are slow, and test the compiled core far more than any library.
NEWEST_ONLY_TESTS := tests/scoring tests/training tests/test_faults.py tests/test_process.py \
	tests/test_exit.py tests/test_resources.py tests/test_docs.py tests/test_changing_input.py \
	tests/cli/test_process.py tests/cli/test_limits.py tests/explaining/test_shap.py \
	tests/exporting/test_c_bits.py tests/exporting/test_c_guest.py \
	tests/exporting/test_c_interface.py tests/scaling/test_workers.py \
	tests/transforms/test_numbers.py tests/transforms/test_text.py \
	tests/explaining/test_interactions.py tests/test_extension_objects.py tests/model/test_params.py \
	tests/promises/test_released_manual.py tests/test_demo.py
# The oldest scikit-learn grows a forest in which two classes tie, and rounding picks the label.
NEWEST_ONLY_TESTS += 'tests/importing/test_sklearn.py::test_forests[Classifier-target3-RandomForest]'

# The wheel, with every library that pyproject.toml names for the tests at its oldest version.
# Later releases of pyparsing warn when the oldest matplotlib is imported.
test-oldest: $(WHEEL)
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python build/oldest
	$(BIN)/python build_tools/oldest.py test > build/oldest/pins.txt
	$(BIN)/uv pip install --quiet --python build/oldest --only-binary :all: \
		--requirement build/oldest/pins.txt "pyparsing<3.3" dist/*.whl
	OMP_WAIT_POLICY=passive build/oldest/bin/python -m pytest $(call without,$(NEWEST_ONLY_TESTS)) $(ARGS)

# The newest XGBoost needs a newer Python than hornbeam does. It comes out before xgboost-cpu, and
# its dependencies are for GPUs.
NEWEST_PYTHON ?= python3.12
test-newest: $(WHEEL)
	$(BIN)/uv venv --quiet --clear --python $(NEWEST_PYTHON) build/newest
	$(BIN)/uv pip install --quiet --python build/newest pytest hypothesis lightgbm catboost polars \
		pyarrow onnxruntime "$$(ls dist/*.tar.gz)[pipelines,onnx]"
	$(BIN)/uv pip install --quiet --python build/newest --no-deps xgboost
	OMP_WAIT_POLICY=passive build/newest/bin/python -m pytest tests/importing $(ARGS)

# $(call test_emulated,PROCESSOR,EMULATOR) builds the shared library for it, and compares its bits.
define test_emulated
+@$(MAKE) --no-print-directory -j2 library LIBRARY_DIR=build/$(1) \
	CXX=$(1)-linux-gnu-g++ AR=$(1)-linux-gnu-ar
$(call compare_bits,build/$(1)/libhornbeam.so,$(2) -L /usr/$(1)-linux-gnu,$(1)-linux-gnu-gcc)
endef

# The C library as `make library` builds it: static here, and shared for ARM and for 32-bit x86.
test-library: $(VENV)/has-test build library
	HORNBEAM_TEST_LIBRARY=build/library/libhornbeam.so \
		$(BIN)/python -m pytest tests/exporting/test_c_guest.py
	HORNBEAM_TEST_LIBRARY=build/library/libhornbeam.a \
		$(BIN)/python -m pytest tests/exporting/test_c_bits.py
	$(call test_emulated,aarch64,qemu-aarch64)
	$(call test_emulated,i686,qemu-i386)

test-bindings: $(VENV)/has-test $(VENV)/has-spark build java javascript
	biome check --error-on-warnings
	cmake -S . -B build/cmake --log-level=WARNING
	+@cmake --build build/cmake >/dev/null
	$(BIN)/python -m pytest bindings/tests $(ARGS)

lint: $(VENV)/has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	@$(BIN)/clang-format --dry-run --Werror $(CPP_FILES)

format: $(VENV)/has-lint
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .
	@$(BIN)/clang-format -i $(CPP_FILES)

# The tests use one core, so the other job runs beside them.
sanitize: build-sanitized
	@$(MAKE) --no-print-directory -j2 sanitize-memory sanitize-threads

# $(call instrumented,FOLDER,COMPILER,FLAGS) builds a copy of the package, apart from src.
instrumented = rm -rf $(1) && HORNBEAM_DEBUG=1 HORNBEAM_WERROR=0 CXX="$(2)" \
	CXXFLAGS="-O1 -g1 -D_GLIBCXX_ASSERTIONS -DHORNBEAM_EMULATE_AVX512 $(3)" LDFLAGS="$(3)" \
	$(BIN)/python setup.py --quiet build --build-lib $(1)

MEMORY_CHECKS := -fsanitize=address,undefined -fno-sanitize-recover=undefined
# Python is not instrumented, so it must preload the runtime, and the C++ library for exceptions.
MEMORY_RUNTIME = $(shell g++ -print-file-name=libasan.so) $(shell g++ -print-file-name=libstdc++.so)

# The first limits and measures memory. The others take minutes here, and repeat the same kernels.
UNSANITIZED_TESTS := tests/test_resources.py tests/test_faults.py tests/test_docs.py \
	tests/test_process.py::test_ctrl_c tests/test_exit.py tests/data/test_random_frames.py \
	tests/model/test_estimators.py tests/model/test_skops.py tests/training/test_composition.py \
	tests/training/test_default_preset.py tests/training/test_presets.py \
	tests/training/test_validation.py tests/exporting/test_c_bits.py \
	tests/exporting/test_c_guest.py tests/exporting/test_onnx.py tests/exporting/test_service.py \
	tests/embedding tests/explaining/test_report.py tests/explaining/test_pictures.py tests/scaling/test_dask.py tests/cli \
	tests/scaling/test_batches.py tests/exporting/test_lightgbm.py tests/importing/test_pipelines.py \
	tests/transforms/test_numbers.py tests/training/test_peers.py tests/training/test_losses.py \
	tests/training/test_cross_validation.py tests/training/test_stopping.py \
	tests/model/test_params.py tests/training/test_loss_protocol.py tests/scaling/test_journal.py \
	tests/promises/test_released_manual.py tests/test_demo.py \
	tests/importing/test_limits.py::test_a_huge_file tests/importing/test_limits.py::test_millions

build-sanitized: $(VENV)/has-test
	$(call instrumented,build/memory,g++,$(MEMORY_CHECKS))

# Reports go straight to the terminal: pytest would lose what it had captured when they end it.
sanitize-memory: build-sanitized
	PYTHONPATH="$(CURDIR)/build/memory" LD_PRELOAD="$(MEMORY_RUNTIME)" ASAN_OPTIONS=detect_leaks=0 \
		$(BIN)/python -m pytest --capture=sys $(call without,$(UNSANITIZED_TESTS)) $(ARGS)

# GCC's ThreadSanitizer cannot start under the wide address randomisation of recent kernels.
sanitize-threads: $(VENV)/has-tools
	HORNBEAM_DEBUG=1 CXX=g++ CXXFLAGS="-O1 -g1 -fsanitize=thread" LDFLAGS=-fsanitize=thread \
		$(BIN)/python build_tools/program.py tests/native/threads.cpp build/threads
	TSAN_OPTIONS=halt_on_error=1 setarch -R build/threads

PYTHON_FUZZERS := own_file peer_files
FUZZERS ?= $(PYTHON_FUZZERS) c_reader tables
FUZZ_SECONDS ?= 600
FUZZ_CHECKS := -fsanitize=fuzzer-no-link,address
# $(call fuzz_options,NAME)
fuzz_options = -max_total_time=$(FUZZ_SECONDS) -max_len=16384 -timeout=10 -malloc_limit_mb=512 \
	-print_final_stats=1 -artifact_prefix=build/fuzz/$(1)- $(ARGS)

fuzz: $(FUZZERS:%=fuzz-%)

build-fuzzed: $(VENV)/has-fuzz
	$(call instrumented,build/fuzz/package,clang++,$(FUZZ_CHECKS))
	$(BIN)/python fuzz/seeds.py build/fuzz/corpus

# LD_PRELOAD would pass to the sanitizer's symbolizer, which cannot load a part of Atheris.
$(PYTHON_FUZZERS:%=fuzz-%): fuzz-%: build-fuzzed
	PYTHONPATH="$(CURDIR)/build/fuzz/package:$$PYTHONPATH" \
		ASAN_OPTIONS=detect_leaks=0:quarantine_size_mb=32 \
		ld.so --preload "$$($(BIN)/python fuzz/preload.py)" \
		$(BIN)/python fuzz/$*.py build/fuzz/corpus/$* -detect_leaks=0 $(call fuzz_options,$*)

fuzz-tables: $(VENV)/has-fuzz build
	mkdir -p build/fuzz/corpus/tables
	$(BIN)/python fuzz/tables.py build/fuzz/corpus/tables -rss_limit_mb=1024 $(call fuzz_options,tables)

C_FUZZ_FLAGS := -O1 -g1 -D_GLIBCXX_ASSERTIONS -DHORNBEAM_EMULATE_AVX512 $(MEMORY_CHECKS)

fuzz-c_reader:
	@$(MAKE) --no-print-directory -j2 build/fuzz/library/libhornbeam.a LIBRARY_DIR=build/fuzz/library \
		CXX=clang++ CXXFLAGS="$(C_FUZZ_FLAGS) -fsanitize=fuzzer-no-link" HORNBEAM_WERROR=0
	clang++ -std=c++17 -Icsrc $(C_FUZZ_FLAGS) -fsanitize=fuzzer fuzz/c_reader.cpp \
		build/fuzz/library/libhornbeam.a -o build/fuzz/c_reader
	mkdir -p build/fuzz/corpus/c_reader
	cp tests/promises/version_*/*.hbm build/fuzz/corpus/c_reader
	build/fuzz/c_reader build/fuzz/corpus/c_reader $(call fuzz_options,c_reader)

bench: $(VENV)/has-bench build
	$(BIN)/python benchmarks/training.py leaves --peers XGBoost LightGBM
	$(BIN)/python benchmarks/scoring.py own

# Two at once would assemble their sdists in the same folder.
DISTRIBUTE = PATH="$(CURDIR)/$(BIN):$$PATH" flock setup.py $(BIN)/python build_tools/distributions.py

wheel: $(VENV)/has-packaging
	$(DISTRIBUTE)

build: $(VENV)/has-tools
	@$(BIN)/python setup.py --quiet build_ext --inplace

include build_tools/library.mk build_tools/platforms.mk build_tools/site.mk bindings/bindings.mk

clean:
	rm -rf build dist src/*.egg-info src/hornbeam/lib src/hornbeam/include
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

$(VENV)/has-packaging: $(VENV)/has-tools
	@$(PIP) install "build>=1.2" "auditwheel>=6.4" "patchelf>=0.17" "uv>=0.8"
	@touch $@

$(VENV)/has-%: $(VENV)/has-tools | build
	@echo "Installing hornbeam with its '$*' extra"
	@$(PIP) install --no-build-isolation --editable ".[$*]"
	@touch $@
