"""A small seeded language model of two layers, written as exporters spell one out."""

import numpy as np

from support import onnx_text, ort
from support.onnx_text import floats, ints

WORDS = 50
STATE = {"past.*": "present.*"}
FLAGS = "--state=past.*=present.*", "--last-position=logits"

LAYER = """
  all# = MatMul(h#, qkv#)
  split# = Reshape(all#, heads)
  turned# = Transpose <perm = [0, 2, 1, 3]> (split#)
  q#, k#, v# = Split <axis = 1> (turned#, parts)
  "present.#.key" = Concat <axis = 2> ("past.#.key", k#)
  "present.#.value" = Concat <axis = -2> ("past.#.value", v#)
  mixed# = Attention(q#, "present.#.key", "present.#.value", visible)
  back# = Transpose <perm = [0, 2, 1, 3]> (mixed#)
  joined# = Reshape(back#, flat)
  bent# = Tanh(joined#)
"""


def write(folder, has_past=True, prefix="past"):
    caches = [f"{layer}.{kind}" for layer in (0, 1) for kind in ("key", "value")]
    past = "".join(f', float[batch, 2, past, 16] "past.{name}"' for name in caches)
    present = "".join(f', float[batch, 2, total, 16] "present.{name}"' for name in caches)
    layers = "".join(LAYER.replace("#", str(i)) + f"h{i + 1} = Add(h{i}, bent{i})" for i in (0, 1))
    if not has_past:
        past = ""
        for name in caches:
            layers = layers.replace(f'"past.{name}", ', "")
    text = f"""g (int64[batch, fresh] ids, bool[fresh, total] visible{past})
        => (float[batch, fresh, {WORDS}] logits{present}) {{
      h0 = Gather(table, ids) {layers} logits = MatMul(h2, head) }}"""
    folder.mkdir(exist_ok=True)
    weights = {"table": floats(WORDS, 64), "head": floats(64, WORDS) / 8}
    weights |= {f"qkv{i}": floats(2, 64, 128)[i] / 8 for i in (0, 1)}
    shapes = {"heads": ints([0, 0, 8, 16]), "parts": ints([4, 2, 2]), "flat": ints([0, 0, 64])}
    return onnx_text.write(text.replace('"past.', f'"{prefix}.'), folder, 23, **weights, **shapes)


def make_inputs(ids, past):
    ids = np.atleast_2d(ints(ids))
    return [ids, np.tri(ids.shape[1], past + ids.shape[1], past, bool)]


def expect(path, ids):
    """ONNX Runtime's logits for a whole text, with no cache."""
    inputs = make_inputs(ids, 0)
    return ort.Session(path).run(inputs + [np.zeros([len(inputs[0]), 2, 0, 16], np.float32)] * 4)[0]
