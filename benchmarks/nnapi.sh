#!/usr/bin/env bash
# Times libneuralnetworks.so's compiles, warm starts and inference. See --help.
set -euo pipefail
source "$(dirname "$0")/../scripts/common.sh"

scripts/build.sh neuralnetworks >&2
install_python_packages >&2
PYTHONPATH=test/EndToEnd exec .venv/bin/python benchmarks/nnapi_times.py "$@"
