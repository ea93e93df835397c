#!/usr/bin/env bash
# Writes the self-contained wheel, for any Linux with glibc 2.28 or later, to build/wheel.
set -euo pipefail
export NN_PACKAGES=conda NN_BUILD_DIR=build/manylinux
source "$(dirname "$0")/common.sh"

scripts/build.sh nn-check-driver nn-opt nn-run nn-translate neuralnetworks
prefix=$PWD/$NN_BUILD_DIR/prefix
rm -rf "$prefix" build/wheel
cmake --install $NN_BUILD_DIR --prefix "$prefix" >/dev/null
llvm-strip "$prefix"/bin/* "$prefix"/lib/*.so "$prefix"/libexec/nn-mlir/*

# The system's C++ library may be absent, or older than the one that the runtime was built with.
# So the archive takes in that one, under names that meet none of a C++ program's.
runtime=$prefix/lib/libnnrt.a
llvm-ar qLs "$runtime" "$(clang++ -print-file-name=libstdc++.a)"
symbols() { llvm-nm --defined-only --format=just-symbols --quiet "$@" "$runtime"; }
# Local C++ names count too, since some name groups of sections.
{ symbols --extern-only | grep -vE '^(nn_|$)|:$' && symbols | grep ^_Z; } | sort -u |
  sed 's/.*/& &.nn/' >$NN_BUILD_DIR/private-names
llvm-objcopy --strip-debug --redefine-syms=$NN_BUILD_DIR/private-names "$runtime"
sed -i -E 's/ -lstdc\+\+|stdc\+\+;//' "$prefix"/lib/pkgconfig/*.pc "$prefix"/lib/cmake/nn-mlir/Targets.cmake

for package in flatbuffers gtest libprotobuf libstdcxx libzlib lld llvmdev mlir zstd; do
  record=$(find "$conda"/{,mlir/}conda-meta -name "$package-[0-9]*.json")
  source=$(python3 -c 'import json, sys; print(json.load(sys.stdin)["extracted_package_dir"])' <"$record")
  find "$source" -type f -path '*/licenses/*' -exec install -Dm644 -t "$prefix/share/doc/nn-mlir/licenses/$package" {} +
done

python3 -m pip wheel --quiet --disable-pip-version-check --no-deps --wheel-dir build/wheel . \
  -C build-dir=$NN_BUILD_DIR/python -C "cmake.toolchain-file=$PWD/cmake/Conda.cmake" \
  -C "cmake.define.NN_CONDA=$conda" -C "cmake.define.NN_INSTALLED=$prefix" \
  -C "cmake.define.NN_SHIPPED=$prefix" -C "wheel.tags=cp311-abi3-manylinux_2_28_$(uname -m)"
ls -l build/wheel/*.whl
