# A toolchain file for macOS 14.4 and later on arm64.
set(NN_TARGET arm64-apple-macos)
set(system Darwin)
set(zig_target aarch64-macos)
set(version 14.4)
include(${CMAKE_CURRENT_LIST_DIR}/Apple.cmake)
