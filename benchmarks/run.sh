#!/usr/bin/env bash
# Races nn-mlir against LiteRT, ONNX Runtime and OpenVINO, and prints Markdown tables. See --help.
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
if [[ $program == race ]]; then
  # Its one other dependency only reports its use.
  .venv/bin/pip install --quiet --disable-pip-version-check --no-deps openvino==2026.5.1 >&2
  if [[ ! -d build/exports ]]; then
    python3 -m venv build/export-venv
    build/export-venv/bin/pip install --quiet -r benchmarks/export-requirements.txt >&2
    mkdir -p build/exports.partial
    build/export-venv/bin/python benchmarks/export.py build/exports.partial >&2
    mv build/exports.partial build/exports
  fi
fi
PYTHONPATH=test/EndToEnd exec .venv/bin/python "benchmarks/$program.py" "$@"
