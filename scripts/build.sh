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
# An update of the C library keeps its headers' old dates, so Ninja misses it, and Clang then stops.
precompiled=$build/CMakeFiles/NNPrecompiled.dir/cmake_pch.hxx.pch
if [[ $NN_PACKAGES == debian && -f $precompiled ]]; then
  find /usr/include/stdio.h -cnewer "$precompiled" -exec rm "$precompiled" \;
fi
ninja -C "$build" -j "$(nproc)" "$@"
