# A toolchain file for Cortex-M with a floating-point unit. It needs Arm's GNU toolchain,
# or Debian's libstdc++-arm-none-eabi-dev and libnewlib-arm-none-eabi.
set(CMAKE_SYSTEM_NAME Generic)
set(CMAKE_SYSTEM_PROCESSOR arm)
set(NN_TARGET thumbv7em-none-eabihf)
set(NN_CPU cortex-m4 CACHE STRING "The core, such as cortex-m4, cortex-m7 or cortex-m55")
list(APPEND CMAKE_TRY_COMPILE_PLATFORM_VARIABLES NN_CPU)
set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
set(CMAKE_C_COMPILER arm-none-eabi-gcc)
set(CMAKE_CXX_COMPILER arm-none-eabi-g++)
set(CMAKE_C_FLAGS_INIT "-mcpu=${NN_CPU} -mfloat-abi=hard")
set(CMAKE_CXX_FLAGS_INIT "${CMAKE_C_FLAGS_INIT} -Wno-psabi")
set(CMAKE_EXE_LINKER_FLAGS_INIT -Wl,--gc-sections)
