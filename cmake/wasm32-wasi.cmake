# A toolchain file for WebAssembly. It needs Debian's libc++-22-dev-wasm32, for its
# headers and wasi-libc, and libclang-rt-22-dev-wasm32.
set(CMAKE_SYSTEM_NAME WASI)
set(CMAKE_SYSTEM_PROCESSOR wasm32)
set(NN_TARGET wasm32-wasi)
set(CMAKE_C_COMPILER clang-22)
set(CMAKE_CXX_COMPILER clang++-22)
set(CMAKE_C_COMPILER_TARGET ${NN_TARGET})
set(CMAKE_CXX_COMPILER_TARGET ${NN_TARGET})
# Debian keeps the libraries under this name, which clang has deprecated.
set(CMAKE_C_FLAGS_INIT -Wno-deprecated)
set(CMAKE_CXX_FLAGS_INIT -Wno-deprecated)
# CMake knows this system only from version 3.31.
list(APPEND CMAKE_MODULE_PATH ${CMAKE_CURRENT_LIST_DIR}/Modules)
