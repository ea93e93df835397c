#!/usr/bin/env bash
# Races nn-mlir against LiteRT, ONNX Runtime and OpenVINO, and prints Markdown tables. See --help.
# A first word picks another benchmark: `plans` times objects with devices, `growth` shows how
# costs grow with a model, `accuracy` holds results against float64, and `language` and `speech`
# race SmolLM2 and Whisper. `web` races WebAssembly against onnxruntime-web, `loops` asks llvm-mca
# about the inner loops, and `python_times` times the package's cache and its calls.
set -euo pipefail
source "$(dirname "$0")/../scripts/common.sh"

scripts/build.sh nn-compile nn-run >&2
install_debian_packages time >&2
install_python_packages >&2
program=race
if [[ ${1-} =~ ^(plans|growth|accuracy|language|speech|web|loops|python_times)$ ]]; then
  program=$1
  shift
fi
if [[ $program == python_times ]]; then
  install_nn_mlir .venv >&2
fi
if [[ $program == web ]]; then
  install_debian_packages libc++-22-dev-wasm32 libclang-rt-22-dev-wasm32 >&2
  install_node >&2
  npm install --silent --prefix build/onnxruntime-web onnxruntime-web@1.31.1 >&2
fi
if [[ $program == race ]]; then
  # Its one other dependency only reports its use.
  .venv/bin/pip install --quiet --disable-pip-version-check --no-deps openvino==2026.5.1 >&2
fi
if [[ $program =~ ^(race|loops)$ && ! -d build/exports ]]; then
  install_exporters >&2
  mkdir -p build/exports.partial
  build/exporters/bin/python benchmarks/export.py build/exports.partial >&2
  mv build/exports.partial build/exports
fi
if [[ $program =~ ^(language|speech)$ ]]; then
  install_exporters >&2
  install_nn_mlir .venv >&2
  install_debian_packages flite >&2
  forms=(whisper)
  [[ $program == speech ]] || forms=(genai_int4)
  build/exporters/bin/python "${NN_TEST_DATA:-../shared}/language_models.py" build/language "${forms[@]}" >&2
fi
if [[ $program == language && ! -f build/language/q4_0.gguf ]]; then
  benchmarks/llama_cpp.sh >&2
fi
PYTHONPATH=test/EndToEnd exec .venv/bin/python "benchmarks/$program.py" "$@"
