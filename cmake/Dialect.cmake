# The `dialect` component of find_package(nn-mlir).

# MLIR's type ids depend on how the compiler spells names.
if(NOT CMAKE_CXX_COMPILER_ID STREQUAL Clang)
  message(FATAL_ERROR "Code that uses the nn dialect must be built by Clang, as MLIR was: "
    "set CMAKE_CXX_COMPILER to clang++-22")
endif()

# LLVM's CMake files test for C libraries.
enable_language(C)
find_package(MLIR REQUIRED CONFIG HINTS /usr/lib/llvm-22/lib/cmake/mlir)
include(${CMAKE_CURRENT_LIST_DIR}/DialectTargets.cmake)
target_compile_features(nn-mlir::headers INTERFACE cxx_std_20)

# nn_add_plugin(<target> <sources>...)
#
# Makes a library for nn-opt's --load-pass-plugin. It takes the dialect from
# nn-opt, since a second copy would define other ops of the same names.
function(nn_add_plugin target)
  add_library(${target} MODULE ${ARGN})
  target_link_libraries(${target} PRIVATE nn-mlir::headers)
endfunction()
