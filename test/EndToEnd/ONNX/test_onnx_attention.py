"""Attention as exporters write it becomes one kernel, which reads the heads where they lie."""

import json

import numpy as np
import pytest

from support import onnx_text, tools
from support.onnx_text import floats

# The queries, keys and values lie side by side. Two query heads share each of the others.
SPELT_OUT = """g (float[B, T, 128] x, float[T, T] mask) => (float[B, T, 64] y)
<int64[4] split = {0, 0, 8, 16}, int64[3] parts = {4, 2, 2}, int64[1] two = {2},
 int64[5] twice = {1, 1, 2, 1, 1}, int64[4] heads = {0, 4, -1, 16}, int64[3] joined = {0, 0, 64},
 float scale = {0.25}, float zero = {0}> {
  all = Reshape(x, split)
  turned = Transpose <perm = [0, 2, 1, 3]> (all)
  q, k, v = Split <axis = 1> (turned, parts)
  k1 = Unsqueeze(k, two)
  k2 = Expand(k1, twice)
  k3 = Reshape(k2, heads)
  v1 = Unsqueeze(v, two)
  v2 = Expand(v1, twice)
  v3 = Reshape(v2, heads)
  k4 = Transpose <perm = [0, 1, 3, 2]> (k3)
  products = MatMul(q, k4)
  scaled = Mul(products, scale)
  scores = Add(scaled, mask)
  weights = Softmax <axis = -1> (scores)
  lost = IsNaN(weights)
  safe = Where(lost, zero, weights)
  mixed = MatMul(safe, v3)
  back = Transpose <perm = [0, 2, 1, 3]> (mixed)
  y = Reshape(back, joined)
}"""


def list_kernels(library, inputs, folder):
    tools.run_model(library, inputs, "--trace", trace := folder / "trace.json")
    events = json.loads(trace.read_text())["traceEvents"]
    return [event["name"].split()[0] for event in events if " to " in event["name"]]


def make_inputs(batch, tokens):
    mask = np.triu(np.full([tokens, tokens], -np.inf, np.float32), 1)
    mask[tokens // 2] = -np.inf
    return [floats(batch, tokens, 128), mask]


def test_a_fused_projection_and_repeated_heads_are_not_copied(tmp_path):
    path = onnx_text.save(
        SPELT_OUT.replace("[B, T,", "[2, 70,").replace("T, T", "70, 70"), tmp_path
    )
    library = onnx_text.compare(path, make_inputs(2, 70))
    assert list_kernels(library, make_inputs(2, 70), tmp_path) == ["attention"]


def test_any_length_runs(tmp_path):
    inputs = [make_inputs(1 + tokens % 2, tokens) for tokens in (1, 3, 18, 101)]
    library = onnx_text.compare(onnx_text.save(SPELT_OUT, tmp_path), *inputs)
    assert "attention" in list_kernels(library, inputs[-1], tmp_path)


def test_a_mask_may_stretch_a_single_query(tmp_path):
    text = """g (float[Q, 8] q, float[5, 8] k, float[R, 5] mask) => (float[R, 8] y) {
      turned = Transpose(k)
      products = MatMul(q, turned)
      scores = Add(products, mask)
      weights = Softmax(scores)
      y = MatMul(weights, k)
    }"""
    sizes = (1, 3), (3, 1), (3, 3)
    inputs = [[floats(queries, 8), floats(5, 8), floats(rows, 5)] for queries, rows in sizes]
    onnx_text.compare(onnx_text.save(text, tmp_path), *inputs)


@pytest.mark.parametrize("special", [np.nan, np.inf])
def test_a_key_that_is_not_finite_spoils_its_head_alone(special, tmp_path):
    text = """g (float[1, 2, 21, 8] q, float[1, 2, 130, 8] k) => (float[1, 2, 21, 8] y) {
      y = Attention(q, k, k)
    }"""
    path, inputs = (
        onnx_text.save(text, tmp_path, 23),
        [abs(floats(1, 2, 21, 8)), floats(1, 2, 130, 8)],
    )
    (expected,) = onnx_text.run_reference(path, inputs)
    inputs[1][0, 1, 100, 3], expected[0, 1] = special, np.nan
    onnx_text.assert_same(tools.run_model(path, inputs).outputs, [expected])


def test_a_long_causal_text_never_holds_its_scores(tmp_path):
    text = """g (float[1, 4, T, 16] q, float[1, 2, T, 16] k) => (float[1, 4, T, 16] y) {
      y = Attention <is_causal = 1> (q, k, k)
    }"""
    library = onnx_text.build(onnx_text.save(text, tmp_path, 23))
    q, k = floats(1, 4, 4096, 16), floats(1, 2, 4096, 16)
    run = tools.run_model(library, [q, k])
    for query in 0, 1000, 4095:
        keys = k[0, 1, : query + 1].astype(np.float64)
        weights = np.exp(keys @ q[0, 2, query] / 4)
        np.testing.assert_allclose(
            run.outputs[0][0, 2, query], weights @ keys / weights.sum(), 1e-5, 1e-6
        )
    # One head's scores would take 64 MB.
    assert run.report["peak_mb"] < 32
