#!/usr/bin/env bash
# Races nn-mlir against LiteRT and ONNX Runtime, and prints Markdown tables. See --help.
# A first word picks another benchmark: `plans` times the placement policies, `growth` shows how
# costs grow with a model, and `accuracy` holds results against float64.
set -euo pipefail
source "$(dirname "$0")/../scripts/common.sh"

scripts/build.sh nn-compile nn-run >&2
install_debian_packages time >&2
install_python_packages >&2
program=race
if [[ ${1-} =~ ^(plans|growth|accuracy)$ ]]; then
  program=$1
  shift
fi
PYTHONPATH=test/EndToEnd exec .venv/bin/python "benchmarks/$program.py" "$@"
