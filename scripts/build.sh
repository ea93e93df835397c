#!/usr/bin/env bash
# Installs what is missing, and builds into build/bin and build/lib.
# Usage: scripts/build.sh [TARGET]...
set -euo pipefail
source "$(dirname "$0")/common.sh"

# LLVM's CMake files insist on a program from clang-tools-22.
install_debian_packages cmake ninja-build ccache g++ \
  clang-22 clang-tools-22 lld-22 liblld-22-dev llvm-22-dev llvm-22-tools \
  libmlir-22-dev mlir-22-tools libzstd-dev zlib1g-dev \
  libflatbuffers-dev flatbuffers-compiler libprotobuf-dev protobuf-compiler \
  libgtest-dev libgmock-dev

# Without this, ccache keeps nothing that uses the precompiled header.
export CCACHE_SLOPPINESS=pch_defines,time_macros,include_file_mtime,include_file_ctime

[[ -f build/build.ninja ]] || cmake -G Ninja -B build \
  -DCMAKE_C_COMPILER_LAUNCHER=ccache -DCMAKE_CXX_COMPILER_LAUNCHER=ccache
ninja -C build -j "$(nproc)" "$@"
