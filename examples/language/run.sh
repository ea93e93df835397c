#!/usr/bin/env bash
# Installs what is missing, fetches a model from the Hugging Face Hub, and runs an example on it.
# Usage: examples/language/run.sh chat | transcribe FILE.wav | decode
set -euo pipefail
example=${1-}
sound=$(realpath -- "${2:-.}")
source "$(dirname "$0")/../../scripts/common.sh"
if [[ ! $example =~ ^(chat|transcribe|decode)$ ]]; then
  sed -n 's/^# Usage/usage/p' examples/language/run.sh >&2
  exit 1
fi

install_exporters >&2
install_nn_mlir build/exporters >&2
tools=build/exporters/bin
out=build/examples/language

if [[ $example == transcribe ]]; then
  if [[ ! -d $out/whisper ]]; then
    $tools/optimum-cli export onnx --model openai/whisper-tiny --no-post-process $out/partial >&2
    mv $out/partial $out/whisper
  fi
  exec $tools/python examples/language/transcribe.py $out/whisper "$sound"
fi

if [[ ! -d $out/smol ]]; then
  $tools/python -m onnxruntime_genai.models.builder -m HuggingFaceTB/SmolLM2-135M-Instruct \
    -p int4 -e cpu -o $out/partial -c $out/cache --extra_options hf_token=false >&2
  mv $out/partial $out/smol
fi
[[ $example == chat ]] && exec $tools/python examples/language/chat.py $out/smol

build/bin/nn-compile $out/smol/model.onnx -o $out/smol.o --header $out/smol.h --name smol \
  --state 'past_key_values.*=present.*' --last-position logits --input-shape 'input_ids=1x?'
cc -Iinclude -I$out examples/language/decode.c $out/smol.o build/lib/libnnrt.a -lstdc++ -lm -o $out/decode
# "Once upon a time"
$out/decode 6403 1980 253 655
