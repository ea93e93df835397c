#!/usr/bin/env bash
# Builds llama.cpp for this CPU from the llama-cpp-python package, and has it write SmolLM2 in Q4_0.
set -euo pipefail
source "$(dirname "$0")/../scripts/common.sh"

version=0.3.38
out=build/language
export CMAKE_ARGS="-DLLAVA_BUILD=OFF -DCMAKE_C_COMPILER=clang-22 -DCMAKE_CXX_COMPILER=clang++-22"
.venv/bin/pip download --quiet --no-deps --no-binary llama-cpp-python -d $out llama-cpp-python==$version
tar -xzf $out/llama_cpp_python-$version.tar.gz -C $out
source=$out/llama_cpp_python-$version
.venv/bin/pip install --quiet --no-deps tokenizers==0.22.2
.venv/bin/pip install --quiet "./$source"
build/exporters/bin/pip install --quiet sentencepiece
build/exporters/bin/python $source/vendor/llama.cpp/convert_hf_to_gguf.py \
  $out/source/SmolLM2-135M-Instruct --outtype f16 --outfile $out/f16.gguf
.venv/bin/python - $out <<'END'
import ctypes, sys, llama_cpp
options = llama_cpp.llama_model_quantize_default_params()
options.ftype = llama_cpp.LLAMA_FTYPE_MOSTLY_Q4_0
paths = [f"{sys.argv[1]}/{name}.gguf".encode() for name in ("f16", "q4_0")]
sys.exit(llama_cpp.llama_model_quantize(*paths, ctypes.byref(options)))
END
