# The C library, shared and static. docs/c-library.md says how to install it and link to it.
cmake_minimum_required(VERSION 3.16...4.0)

# Reads the words of a file, which the package's build and the Makefile read too.
function(read_words path variable)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${path})
  file(READ ${path} text)
  string(REGEX MATCHALL "[^ \r\n]+" words "${text}")
  set(${variable} ${words} PARENT_SCOPE)
endfunction()

file(STRINGS csrc/runtime/hornbeam.h definition REGEX "^#define HORNBEAM_VERSION ")
string(REGEX MATCH "[0-9.]+" version "${definition}")
project(hornbeam VERSION ${version} LANGUAGES CXX
        DESCRIPTION "Scores hornbeam's gradient-boosted trees")

if(MSVC)
  message(FATAL_ERROR "hornbeam needs GCC's vector extensions: use MinGW-w64's GCC, or Clang")
endif()

include(CMakePackageConfigHelpers)
include(CheckCXXSymbolExists)
include(GNUInstallDirs)

read_words(build_tools/compiler.flags flags)
read_words(build_tools/library.folders patterns)
list(TRANSFORM patterns REPLACE ".+" "csrc/\\0/*.cpp")
file(GLOB sources CONFIGURE_DEPENDS ${patterns})

# The x87 rounds differently.
check_cxx_symbol_exists(__i386__ "" HORNBEAM_IS_X86_32)
if(HORNBEAM_IS_X86_32)
  list(APPEND flags -msse2 -mfpmath=sse)
endif()

# GCC spills AVX registers with aligned moves, to a stack that it cannot align on Windows.
if(WIN32 AND CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  list(APPEND flags -Wa,-muse-unaligned-vector-move)
endif()

add_library(hornbeam_objects OBJECT ${sources})
target_compile_options(hornbeam_objects PRIVATE ${flags})
target_include_directories(hornbeam_objects PRIVATE csrc)
set_target_properties(hornbeam_objects PROPERTIES CXX_SCAN_FOR_MODULES OFF)

# Calls are only ever added, so the number in the SONAME stays.
add_library(hornbeam SHARED $<TARGET_OBJECTS:hornbeam_objects>)
set_target_properties(hornbeam PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0)
target_link_options(hornbeam PRIVATE -pthread)
if(APPLE)
  target_link_options(hornbeam PRIVATE "LINKER:-exported_symbol,_hornbeam_*")
elseif(NOT WIN32)
  target_link_options(hornbeam PRIVATE
                      "LINKER:--gc-sections,--version-script,${PROJECT_SOURCE_DIR}/csrc/runtime/exports.map")
endif()

# A project in C alone would not link the C++ library by itself.
set(runtime ${CMAKE_CXX_IMPLICIT_LINK_LIBRARIES})
list(FILTER runtime INCLUDE REGEX "^(stdc\\+\\+|c\\+\\+|m)$")
list(REMOVE_DUPLICATES runtime)
list(TRANSFORM runtime PREPEND -l)
list(APPEND runtime -pthread)
add_library(hornbeam_static STATIC $<TARGET_OBJECTS:hornbeam_objects>)
set_target_properties(hornbeam_static PROPERTIES OUTPUT_NAME hornbeam EXPORT_NAME static)
target_link_libraries(hornbeam_static INTERFACE ${runtime})

# For add_subdirectory and FetchContent: the same names, and no header but the public one.
configure_file(csrc/runtime/hornbeam.h include/hornbeam.h COPYONLY)
foreach(target hornbeam hornbeam_static)
  target_include_directories(${target} INTERFACE $<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/include>)
endforeach()
add_library(hornbeam::hornbeam ALIAS hornbeam)
add_library(hornbeam::static ALIAS hornbeam_static)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/hornbeam)
install(TARGETS hornbeam hornbeam_static EXPORT hornbeam
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(FILES csrc/runtime/hornbeam.h TYPE INCLUDE)
install(EXPORT hornbeam NAMESPACE hornbeam:: FILE hornbeam-config.cmake
        DESTINATION ${package_folder})
write_basic_package_version_file(hornbeam-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/hornbeam-config-version.cmake DESTINATION ${package_folder})

# Paths are relative to the file, so that the installed tree can be moved.
file(RELATIVE_PATH headers ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
list(JOIN runtime " " private_libraries)
configure_file(build_tools/hornbeam.pc.in hornbeam.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/hornbeam.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
