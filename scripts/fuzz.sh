#!/usr/bin/env bash
# Fuzzes the readers of models and arrays under AddressSanitizer, each for
# SECONDS. The corpora and any findings stay in build/fuzz.
# Usage: scripts/fuzz.sh [SECONDS] [onnx|tflite|npy]...
set -euo pipefail
source "$(dirname "$0")/common.sh"

seconds=${1-600}
formats=("${@:2}")
((${#formats[@]})) || formats=(onnx tflite npy)

install_debian_packages libclang-rt-22-dev
install_python_packages
scripts/build.sh "${formats[@]/#/nn-fuzz-}"
[[ -d build/fuzz ]] || PYTHONPATH=test/EndToEnd .venv/bin/python test/EndToEnd/Tools/fuzz_seeds.py build/fuzz

# A sparse constant may rightly take 2 GB.
for format in "${formats[@]}"; do
  "build/bin/nn-fuzz-$format" "build/fuzz/$format" -artifact_prefix="build/fuzz/$format-" \
    -max_total_time="$seconds" -timeout=60 -rss_limit_mb=8192 -malloc_limit_mb=4096
done
