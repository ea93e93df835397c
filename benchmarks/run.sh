#!/usr/bin/env bash
# Races nn-mlir against LiteRT and ONNX Runtime, and prints Markdown tables. See --help.
set -euo pipefail
source "$(dirname "$0")/../scripts/common.sh"

scripts/build.sh nn-compile nn-run >&2
install_python_packages >&2
PYTHONPATH=python exec .venv/bin/python benchmarks/race.py "$@"
