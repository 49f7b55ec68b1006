# Builds for other systems than this one, and their tests. The Makefile includes this.
.PHONY: portable-wheel portable-library portable-java test-old-linux
.PHONY: aarch64-wheel test-aarch64 windows-library test-windows

CCACHE := $(filter ccache,$(CXX))
CONDA_CREATE := micromamba create --quiet --yes --channel conda-forge --prefix
PYTHON_VERSION = $(shell $(BIN)/python -c "import sysconfig; print(sysconfig.get_python_version())")

INSTALL_WHEELS := $(BIN)/uv pip install --quiet --only-binary :all: --reinstall

# $(call compare_bits,LIBRARY,RUNNER,CC)
compare_bits = HORNBEAM_TEST_LIBRARY=$(1) HORNBEAM_TEST_RUNNER="$(2)" HORNBEAM_TEST_CC="$(3)" \
	$(BIN)/python -m pytest tests/exporting/test_c_bits.py $(ARGS)

# ---- Older releases of Linux, on x86-64 ----

PORTABLE := $(CURDIR)/build/portable
PORTABLE_TOOL := $(PORTABLE)/tools/bin/x86_64-conda-linux-gnu-
PORTABLE_CXX := $(strip $(CCACHE) $(PORTABLE_TOOL)g++)
OLD_GLIBC := $(PORTABLE)/tools/x86_64-conda-linux-gnu/sysroot/lib64
OLD_LIBSTDCXX := $(PORTABLE)/gcc7/lib
OLD_LOADER := $(OLD_GLIBC)/ld-linux-x86-64.so.2
OLD_PATH := $(OLD_GLIBC):$(OLD_LIBSTDCXX)
# Its programs run on the old libraries, and so does all that they load.
OLD_CC := $(PORTABLE_TOOL)gcc -Wl,--dynamic-linker,$(OLD_LOADER),--disable-new-dtags \
	-Wl,-rpath,$(OLD_PATH),-rpath-link,$(OLD_PATH)
OLD_PYTHON := $(PORTABLE)/python/bin/python-on-old-libraries

# As it comes, this compiler writes its own folder into the search path of all that it links.
$(PORTABLE)/has-tools:
	$(CONDA_CREATE) $(PORTABLE)/tools gxx_linux-64=12 sysroot_linux-64=2.17 >/dev/null
	sed -i 's/%{!static:-rpath [^}]*}//' $(PORTABLE)/tools/lib/gcc/*/*/specs
	$(CONDA_CREATE) $(PORTABLE)/gcc7 libstdcxx-ng=7 libgcc-ng=7 >/dev/null
	@touch $@

# GCC 12's headers call these functions, which GCC 7's libstdc++ lacks. They are cut out of the static
# library, because linking all that hornbeam uses of it would take the C library past a megabyte.
NEWER_FUNCTIONS := _ZSt28__throw_bad_array_new_lengthv \
	_ZNSt15__exception_ptr13exception_ptr9_M_addrefEv \
	_ZNSt15__exception_ptr13exception_ptr10_M_releaseEv \
	_ZNSt18condition_variable4waitERSt11unique_lockISt5mutexE
NEWER_MEMBERS := functexcept.o eh_ptr.o condition_variable.o
BACKPORTS := $(PORTABLE)/backports/backports.o

# They are weak, so that a program may link that static library as well.
$(BACKPORTS): $(PORTABLE)/has-tools build_tools/platforms.mk
	@mkdir -p $(@D)
	@$(PORTABLE_TOOL)ar x --output $(@D) "$$($(PORTABLE_TOOL)g++ -print-file-name=libstdc++.a)" \
		$(NEWER_MEMBERS)
	@$(PORTABLE_TOOL)ld -r --gc-sections $(NEWER_FUNCTIONS:%=--require-defined=%) \
		$(NEWER_MEMBERS:%=$(@D)/%) -o $(@D)/chosen.o
	@$(PORTABLE_TOOL)objcopy --strip-unneeded $(NEWER_FUNCTIONS:%=--weaken-symbol=%) $(@D)/chosen.o $@

# Warnings are not errors here, as GCC 12.4 sees overflows in std::vector that cannot happen.
portable-wheel: $(VENV)/has-packaging $(BACKPORTS)
	HORNBEAM_WERROR=0 CXX="$(PORTABLE_CXX)" LDFLAGS="$(BACKPORTS) $(LDFLAGS)" \
		$(DISTRIBUTE) --platform manylinux_2_28_x86_64

PORTABLE_LIBRARY := LIBRARY_DIR=build/portable/library CXX="$(PORTABLE_CXX)" AR=$(PORTABLE_TOOL)ar \
	EXTRA_OBJECTS=$(BACKPORTS) HORNBEAM_WERROR=0

# The link fails if the old libraries lack a symbol.
portable-library: $(BACKPORTS)
	@$(MAKE) --no-print-directory library $(PORTABLE_LIBRARY) \
		LDFLAGS="-Wl,-z,defs -L$(OLD_LIBSTDCXX) $(LDFLAGS)"

portable-java: portable-library
	@rm -f $(JAR)
	@$(MAKE) --no-print-directory java $(PORTABLE_LIBRARY) LDFLAGS="-Wl,-z,defs $(LDFLAGS)"

$(OLD_PYTHON): $(PORTABLE)/has-tools | $(VENV)/has-packaging
	CONDA_OVERRIDE_GLIBC=2.17 $(CONDA_CREATE) $(PORTABLE)/python python=$(PYTHON_VERSION) >/dev/null
	$(BIN)/patchelf --set-interpreter $(OLD_LOADER) --output $@ $(@D)/python
	$(BIN)/patchelf --force-rpath --set-rpath $(OLD_PATH):$(PORTABLE)/python/lib $@

# The wheel's tag is newer than this glibc only on account of libstdc++. A later numpy does need more.
test-old-linux: $(VENV)/has-test build portable-wheel portable-library $(OLD_PYTHON)
	$(INSTALL_WHEELS) --python $(OLD_PYTHON) --python-platform x86_64-manylinux_2_28 \
		dist/*.whl "numpy<2.3"
	PYTHONPATH= CC="$(OLD_CC)" $(OLD_PYTHON) -I build_tools/check_bare.py
	$(call compare_bits,build/portable/library/libhornbeam.so,,$(OLD_CC))

# ---- Linux on ARM64, under QEMU ----

ARM := $(CURDIR)/build/aarch64-wheel
QEMU := qemu-aarch64 -L /usr/aarch64-linux-gnu

$(ARM)/python/bin/python: | $(VENV)/has-tools
	CONDA_OVERRIDE_GLIBC=2.28 $(CONDA_CREATE) $(ARM)/python --platform linux-aarch64 \
		python=$(PYTHON_VERSION) >/dev/null

# This machine's Python runs the build, with the other's headers and names.
aarch64-wheel: $(VENV)/has-packaging $(ARM)/python/bin/python
	CXX="$(CCACHE) aarch64-linux-gnu-g++" CXXFLAGS="-I$(ARM)/python/include/python$(PYTHON_VERSION)" \
		_PYTHON_HOST_PLATFORM=linux-aarch64 \
		SETUPTOOLS_EXT_SUFFIX=.cpython-$(subst .,,$(PYTHON_VERSION))-aarch64-linux-gnu.so \
		$(DISTRIBUTE) --into $(ARM)/dist

test-aarch64: aarch64-wheel
	$(INSTALL_WHEELS) --python $(BIN)/python --prefix $(ARM)/python \
		--python-platform aarch64-manylinux_2_36 $(ARM)/dist/*.whl
	HORNBEAM_TEST_RUNNER="$(QEMU)" CC=aarch64-linux-gnu-gcc \
		$(QEMU) $(ARM)/python/bin/python -I build_tools/check_bare.py

# ---- Windows on x86-64, under Wine ----

MINGW := x86_64-w64-mingw32-
WINE := env WINEPREFIX=$(CURDIR)/build/windows/wine WINEDEBUG=-all LC_ALL=C.UTF-8

windows-library:
	@$(MAKE) --no-print-directory library LIBRARY_DIR=build/windows \
		CXX="$(CCACHE) $(MINGW)g++-posix" AR=$(MINGW)ar

# One server serves every test, where each would otherwise wait for its own to start and to stop.
test-windows: $(VENV)/has-test build windows-library
	@mkdir -p build/windows/wine
	$(WINE) wineserver --persistent=60 && $(WINE) wine wineboot >build/windows/wine.log 2>&1
	$(call compare_bits,build/windows/libhornbeam.dll,$(WINE) wine,$(MINGW)gcc-posix); \
		status=$$?; $(WINE) wineserver --kill; exit $$status
