# A toolchain file for iOS 17.4 and later.
set(NN_TARGET arm64-apple-ios)
set(system iOS)
set(zig_target aarch64-ios)
set(version 17.4)
include(${CMAKE_CURRENT_LIST_DIR}/Apple.cmake)
