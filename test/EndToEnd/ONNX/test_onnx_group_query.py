"""GroupQueryAttention, against ONNX Runtime."""

import numpy as np
import pytest

from support import onnx_text
from support.onnx_text import floats

ANGLES = np.outer(np.arange(64), 0.7 ** np.arange(8)).astype(np.float32)
OPTIONS = [
    "",
    ", do_rotary = 1",
    ", do_rotary = 1, rotary_interleaved = 1, scale = 0.0",
    ", local_window_size = 3, softcap = 2.0, scale = 0.5",
]


def write(folder, options, is_packed):
    heads = "x, , " if is_packed else "q, k, v"
    text = f"""g (float[B, N, 256] x, float[B, 2, P, 32] pk, float[B, 2, P, 32] pv,
        int32[B] last, int32 total)
        => (float[B, N, 128] y, float[B, 2, T, 32] nk, float[B, 2, T, 32] nv) {{
      q, k, v = Split <axis = 2> (x, parts)
      y, nk, nv = com.microsoft.GroupQueryAttention <num_heads = 4, kv_num_heads = 2 {options}>
          ({heads}, pk, pv, last, total{", cos, sin" if "rotary" in options else ""})
    }}"""
    tables = {"cos": np.cos(ANGLES), "sin": np.sin(ANGLES)}
    return onnx_text.write(text, folder, parts=onnx_text.ints([128, 64, 64]), **tables)


def make_inputs(fresh, held, lengths):
    past = floats(2, len(lengths), 2, held, 32)
    return [
        floats(len(lengths), fresh, 256),
        *past,
        np.int32(lengths) - 1,
        np.array(max(lengths), np.int32),
    ]


@pytest.mark.parametrize("options", OPTIONS)
@pytest.mark.parametrize("is_packed", [False, True])
def test_prompts_steps_and_caches_with_room(options, is_packed, tmp_path):
    cases = (
        (5, 0, [5, 5]),
        (1, 7, [8, 8]),
        (20, 9, [29]),
        (1, 7, [8, 4]),
        (1, 30, [6, 3]),
        (3, 30, [9]),
    )
    onnx_text.compare(write(tmp_path, options, is_packed), *(make_inputs(*case) for case in cases))


@pytest.mark.parametrize("options", OPTIONS)
def test_its_cache_as_state(nn, options, tmp_path):
    path = write(tmp_path, options, False)
    model = nn.compile(path, cpu="native", state={"p*": "n*"})
    past = [np.zeros([1, 2, 0, 32], np.float32)] * 2
    for fresh in 6, 1, 1, 40, 2, 1:
        x, _, _, *lengths = make_inputs(fresh, 0, [model.state_length + fresh])
        expected, *past = onnx_text.run_reference(path, [x, *past, *lengths])
        onnx_text.assert_same(model.run(x, *lengths), [expected])
    with pytest.raises(nn.ArgumentError, match=r"sum of the attention mask.* is 51"):
        model.run(x, *lengths)
