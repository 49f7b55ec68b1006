# The Java and JavaScript packages, with no Python. The Makefile includes this.
VERSION := $(shell sed -n 's/^.define HORNBEAM_VERSION "\(.*\)"/\1/p' csrc/runtime/hornbeam.h)

.PHONY: java javascript

JAVA_HOME ?= $(shell java -XshowSettings:properties -version 2>&1 | sed -n 's/ *java.home = //p')
JAVA_SOURCES := $(wildcard bindings/java/hornbeam/*.java)
JAR := build/java/hornbeam.jar
# As Native.java names the platform.
JAVA_PLATFORM := $(shell uname -s | tr A-Z a-z)-$(subst arm64,aarch64,$(shell uname -m))
ifeq ($(shell uname -s),Darwin)
JNI_LINK := -dynamiclib -Wl,-x,-exported_symbol,'_Java_*'
else
# With a C++ library of its own, the jar needs only glibc.
JNI_LINK := -shared -s -static-libstdc++ -static-libgcc -Wl,--gc-sections,--exclude-libs,ALL
endif

java: $(JAR)

$(JAR): $(JAVA_SOURCES) bindings/java/jni.cpp bindings/java/pom.xml $(LIBRARY_DIR)/libhornbeam.a
	@rm -rf $(@D)
	@mkdir -p $(@D)/classes/hornbeam/native $(@D)/classes/META-INF/maven/hornbeam/hornbeam
	@"$(JAVA_HOME)/bin/javac" --release 17 -encoding UTF-8 -Xlint:all -Xdoclint:all,-missing \
		$(if $(filter 1,$(HORNBEAM_WERROR)),-Werror) -h $(@D) -d $(@D)/classes $(JAVA_SOURCES)
	@$(CXX) $(LIBRARY_FLAGS) $(CXXFLAGS) -I$(@D) -I"$(JAVA_HOME)/include" \
		-I"$(JAVA_HOME)/include/$(firstword $(subst -, ,$(JAVA_PLATFORM)))" \
		bindings/java/jni.cpp $(LIBRARY_DIR)/libhornbeam.a $(JNI_LINK) $(LDFLAGS) \
		-o $(@D)/classes/hornbeam/native/$(JAVA_PLATFORM).jnilib
	@sed 's/@VERSION@/$(VERSION)/' bindings/java/pom.xml \
		> $(@D)/classes/META-INF/maven/hornbeam/hornbeam/pom.xml
	@printf 'Automatic-Module-Name: hornbeam\nImplementation-Version: $(VERSION)\n' > $(@D)/manifest
	"$(JAVA_HOME)/bin/jar" --create --file $@ --manifest $(@D)/manifest -C $(@D)/classes .

EMCXX ?= em++
TSC ?= tsc
WASM_OBJECTS := $(LIBRARY_SOURCES:%.cpp=build/wasm/%.o)
WASM_FEATURES := -msimd128 -fwasm-exceptions
WASM_FLAGS = $(filter-out -fPIC -pthread,$(shell cat build_tools/compiler.flags)) $(WASM_FEATURES)
# The calls that library.ts declares.
WASM_EXPORTS = malloc free $(shell sed -n 's/^  \(hornbeam_[a-z_]*\).*/\1/p' bindings/javascript/library.ts)

javascript: build/javascript/hornbeam.wasm $(wildcard bindings/javascript/*)
	$(TSC) --project bindings/javascript --outDir build/javascript
	@sed 's/@VERSION@/$(VERSION)/' bindings/javascript/package.json > build/javascript/package.json

build/wasm/%.o: %.cpp build_tools/compiler.flags
	@echo "compiling $< to WebAssembly"
	@mkdir -p $(@D)
	@$(EMCXX) $(WASM_FLAGS) -Icsrc -MMD -MP -c $< -o $@

build/javascript/hornbeam.wasm: $(WASM_OBJECTS) bindings/javascript/library.ts
	@mkdir -p $(@D)
	@$(EMCXX) -O3 $(WASM_FEATURES) --no-entry -sSTANDALONE_WASM -sFILESYSTEM=0 -sABORTING_MALLOC=0 \
		-sALLOW_MEMORY_GROWTH -sINITIAL_MEMORY=4MB -sTOTAL_STACK=1MB \
		-sEXPORTED_FUNCTIONS=$$(echo $(WASM_EXPORTS:%=_%) | tr ' ' ,) $(WASM_OBJECTS) -o $@

-include $(WASM_OBJECTS:.o=.d)
