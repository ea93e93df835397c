# A toolchain file for x86-64 Linux with musl. It needs `pip install ziglang`, whose
# compiler brings musl's headers and a C++ library.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR x86_64)
set(NN_TARGET x86_64-linux-musl)
find_program(NN_ZIG python-zig REQUIRED)
list(APPEND CMAKE_TRY_COMPILE_PLATFORM_VARIABLES NN_ZIG)
# A static program could load no model and no driver. Unoptimised builds would get a sanitizer.
set(CMAKE_C_COMPILER ${NN_ZIG} cc -target ${NN_TARGET} -dynamic -fno-sanitize=undefined)
set(CMAKE_CXX_COMPILER ${NN_ZIG} c++ -target ${NN_TARGET} -dynamic -fno-sanitize=undefined)
