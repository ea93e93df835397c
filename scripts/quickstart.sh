#!/usr/bin/env bash
# Installs what is missing and builds. Then compiles the example model, links it
# into a C program, and runs that: once healthy, and once with its device failing.
set -euo pipefail
source "$(dirname "$0")/common.sh"

scripts/build.sh nn-compile nnrt

show() {
  printf '\n$ %s\n' "$*"
  "$@"
}

build=${NN_BUILD_DIR-build}
out=$build/examples/digits
mkdir -p $out
show $build/bin/nn-compile examples/digits/digits.tflite --name digits \
  --devices examples/devices/sim-conv.json -o $out/digits.o --header $out/digits.h
show cc -Iinclude -I$out examples/digits/main.c $out/digits.o \
  $build/lib/libnnrt.a -lstdc++ -lm -o $out/digits
show $out/digits
show $out/digits --fail
