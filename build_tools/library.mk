# The C library, shared and static, with no Python. The Makefile includes this.
LIBRARY_DIR ?= build/library
LIBRARY_SOURCES := $(wildcard $(patsubst %,csrc/%/*.cpp,$(shell cat build_tools/library.folders)))
LIBRARY_OBJECTS := $(LIBRARY_SOURCES:%.cpp=$(LIBRARY_DIR)/objects/%.o)
# 32-bit x86 would otherwise compute on the x87, which rounds differently.
SSE_FLAGS = $(if $(findstring __i386__,$(shell $(CXX) $(CXXFLAGS) -dM -E -x c++ /dev/null)), \
	-msse2 -mfpmath=sse)
LIBRARY_FLAGS = $(shell cat build_tools/compiler.flags) $(SSE_FLAGS) $(WINDOWS_FLAGS) \
	$(if $(filter 1,$(HORNBEAM_WERROR)),-Werror) -Icsrc -Wextra -Wshadow

ifneq ($(filter %-mingw32 %-windows-gnu,$(shell $(CXX) -dumpmachine 2>/dev/null)),)
SHARED_LIBRARY := libhornbeam.dll
# Windows does not have MinGW's libraries.
LIBRARY_LINK := -shared -s -static
# GCC spills AVX registers with aligned moves, to a stack that it cannot align on Windows.
WINDOWS_FLAGS := $(if $(findstring clang,$(shell $(CXX) --version)),,-Wa,-muse-unaligned-vector-move)
else ifeq ($(shell uname -s),Darwin)
SHARED_LIBRARY := libhornbeam.dylib
LIBRARY_LINK := -dynamiclib -Wl,-x,-install_name,@rpath/$(SHARED_LIBRARY),-exported_symbol,'_hornbeam_*'
else
SHARED_LIBRARY := libhornbeam.so
LIBRARY_LINK := -shared -s -Wl,--gc-sections,-soname,$(SHARED_LIBRARY),--version-script,csrc/runtime/exports.map
endif

.PHONY: library
library: $(addprefix $(LIBRARY_DIR)/,$(SHARED_LIBRARY) libhornbeam.a hornbeam.h)

$(LIBRARY_DIR)/objects/%.o: %.cpp build_tools/compiler.flags
	@echo "compiling $<"
	@mkdir -p $(@D)
	@$(CXX) $(LIBRARY_FLAGS) $(CXXFLAGS) -MMD -MP -c $< -o $@

$(LIBRARY_DIR)/$(SHARED_LIBRARY): $(LIBRARY_OBJECTS) $(EXTRA_OBJECTS)
	@$(CXX) $(LIBRARY_LINK) -pthread $(LDFLAGS) $^ -o $@

$(LIBRARY_DIR)/libhornbeam.a: $(LIBRARY_OBJECTS) $(EXTRA_OBJECTS)
	@rm -f $@ && $(AR) rcs $@ $^

$(LIBRARY_DIR)/hornbeam.h: csrc/runtime/hornbeam.h
	@mkdir -p $(@D) && cp $< $@

-include $(LIBRARY_OBJECTS:.o=.d)
