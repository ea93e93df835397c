cmake_minimum_required(VERSION 3.25)

# MLIR's type ids depend on how the compiler spells names, so the project needs
# the compiler that built the MLIR libraries.
set(CMAKE_C_COMPILER clang-22 CACHE STRING "C compiler")
set(CMAKE_CXX_COMPILER clang++-22 CACHE STRING "C++ compiler")
set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type")
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG" CACHE STRING "Release flags")

project(nn-mlir VERSION 0.1.0 LANGUAGES C CXX)

option(NN_BUILD_TESTS "Build the tests" ON)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

add_compile_options(-Wall -Wextra -Werror)
add_link_options(-fuse-ld=lld-22)
include_directories(include)

include(cmake/Compiler.cmake)

add_subdirectory(lib)
add_subdirectory(tools)
if(NN_BUILD_TESTS)
  enable_testing()
  add_subdirectory(test)
endif()
