#!/usr/bin/env bash
# Installs what is missing, and builds into build/bin and build/lib, or those of $NN_BUILD_DIR.
# Usage: scripts/build.sh [TARGET]...
set -euo pipefail
source "$(dirname "$0")/common.sh"

# LLVM's CMake files insist on a program from clang-tools-22.
mapfile -t packages <cmake/debian-packages.txt
install_debian_packages "${packages[@]}" cmake ninja-build ccache libgtest-dev libgmock-dev
install_conda_toolchain

# Without this, ccache keeps nothing that uses the precompiled header.
export CCACHE_SLOPPINESS=pch_defines,time_macros,include_file_mtime,include_file_ctime

build=${NN_BUILD_DIR-build}
options=(-DCMAKE_C_COMPILER_LAUNCHER=ccache -DCMAKE_CXX_COMPILER_LAUNCHER=ccache)
[[ $NN_PACKAGES == debian ]] || options+=(--toolchain "$PWD/cmake/Conda.cmake" "-DNN_CONDA=$conda")
[[ -f $build/build.ninja ]] || cmake -G Ninja -B "$build" "${options[@]}"
ninja -C "$build" -j "$(nproc)" "$@"
