#!/usr/bin/env bash
# Checks and times the GPU drivers on a machine that has no compiler and no network. `pack`
# writes build/gpu-kit.tar.xz, and `run` needs only that file and a Python with NumPy.
# Usage: scripts/gpu.sh pack [--only NAME...] | run [--only NAME...] [--software]
set -euo pipefail
source "$(dirname "$0")/common.sh"

kit=build/gpu-kit.tar.xz
case ${1-} in
pack)
  scripts/build.sh nn-compile nn-run >&2
  install_python_packages >&2
  PYTHONPATH=test/EndToEnd exec .venv/bin/python benchmarks/gpu_pack.py $kit "${@:2}"
  ;;
run)
  folder=$(mktemp -d)
  trap 'rm -rf "$folder"' EXIT
  python3 -W ignore -m tarfile -e $kit "$folder"
  python3 -u "$folder/gpu_run.py" "${@:2}"
  ;;
*)
  sed -n 's/^# Usage/usage/p' scripts/gpu.sh >&2
  exit 1
  ;;
esac
