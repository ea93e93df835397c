#!/usr/bin/env bash
# Installs what is missing, builds, lints, and runs the tests. Where the default is
# a slice of the cases, --long takes them all.
# Usage: scripts/test.sh [--long] [PYTEST OPTION]...
set -euo pipefail
source "$(dirname "$0")/common.sh"

# Before the build, since these may update system headers that the precompiled one holds.
install_debian_packages qemu-user libc6-dev-arm64-cross libstdc++-12-dev-arm64-cross libdnnl-dev \
  pocl-opencl-icd pkgconf dpkg-dev file python3-dev graphviz git clang-format-22 clang-tidy-22 \
  libclang-rt-22-dev mesa-vulkan-drivers vulkan-validationlayers libvulkan-dev \
  libstdc++-12-dev-armhf-cross libc++-22-dev-wasm32 libclang-rt-22-dev-wasm32 qemu-system-arm \
  libstdc++-arm-none-eabi-dev libnewlib-arm-none-eabi musl-tools
install_conda_packages clang-format=22.1.0 clang-tools=22.1.0 file git graphviz
scripts/build.sh
scripts/lint.sh
ctest --test-dir build -j "$(nproc)" --output-on-failure --no-tests=error
scripts/soak.sh
install_python_packages
install_node
install_tflite_library
if [[ " $* " == *" --long "* ]]; then
  install_debian_packages chromium debootstrap musl g++-mingw-w64-x86-64-posix wine wine64
  install_exporters
  if command -v micromamba >/dev/null; then scripts/wheel.sh; fi
  .venv/bin/pip install --quiet --disable-pip-version-check ziglang==0.17.1
  # A Vulkan device with cooperative matrices, and a validation layer that knows them.
  if [[ ! -d build/mesa ]] && command -v micromamba >/dev/null; then
    micromamba create --quiet -y -p "$PWD/build/mesa" -c conda-forge mesa-lavapipe=26.2 \
      vulkan-validation-layers=1.4 libvulkan-headers=1.4
  fi
fi
.venv/bin/pytest -n "$(nproc)" --dist worksteal "$@"
