cmake_minimum_required(VERSION 3.25)

# MLIR's type ids depend on how the compiler spells names, so the project needs
# the compiler that built MLIR's shared library.
set(CMAKE_C_COMPILER clang-22 CACHE STRING "C compiler")
set(CMAKE_CXX_COMPILER clang++-22 CACHE STRING "C++ compiler")
set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type")
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG" CACHE STRING "Release flags")

if(SKBUILD AND NOT NN_CONDA)
  include(cmake/CheckPackages.cmake)
endif()

project(nn-mlir VERSION 0.1.0 LANGUAGES C CXX
  DESCRIPTION "Ahead-of-time neural-network compiler with CPU fallback")

# The wheel carries the runtime's sources alone.
include(CMakeDependentOption)
cmake_dependent_option(NN_BUILD_COMPILER "Build the compiler, and not only the runtime" ON
  "EXISTS \"${PROJECT_SOURCE_DIR}/lib/Compiler\"" OFF)
option(NN_BUILD_TESTS "Build the tests" ON)

# The runtime's folder in lib/Runtime/Platform.
if(NOT NN_PLATFORM)
  string(REPLACE iOS Darwin NN_PLATFORM ${CMAKE_SYSTEM_NAME})
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

# Without threads, files and processes, a target has only the runtime's core.
if(NOT CMAKE_SYSTEM_NAME MATCHES "^(Generic|WASI)$")
  set(NN_HOSTED ON)
endif()

add_compile_options(-Wall -Wextra -Werror)
if(NN_PLATFORM STREQUAL Linux AND NOT NN_CONDA)
  add_link_options(-fuse-ld=lld-22)
endif()
include_directories(include lib)
include(cmake/Layering.cmake)

if(SKBUILD AND NN_INSTALLED)
  find_package(nn-mlir ${PROJECT_VERSION} EXACT REQUIRED PATHS ${NN_INSTALLED} NO_DEFAULT_PATH)
elseif(NN_BUILD_COMPILER)
  include(cmake/Compiler.cmake)
  add_subdirectory(lib)
  add_subdirectory(tools)
  include(cmake/Reference.cmake)
  include(cmake/Install.cmake)
else()
  add_subdirectory(lib/Runtime)
  if(NN_HOSTED AND NOT IOS)
    add_subdirectory(tools/nn-driver-host)
    add_subdirectory(tools/nn-run)
  endif()
  if(NN_PLATFORM STREQUAL Android)
    include(cmake/Android.cmake)
  endif()
  include(cmake/Install.cmake)
endif()

if(SKBUILD)
  add_subdirectory(python)
elseif(NN_BUILD_TESTS AND NN_BUILD_COMPILER)
  enable_testing()
  add_subdirectory(test)
endif()
