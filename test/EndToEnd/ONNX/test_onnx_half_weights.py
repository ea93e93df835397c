"""Weights that a file stores in 16 bits."""

import ml_dtypes
import numpy as np
import pytest

from support import onnx_text, tools
from support.onnx_text import floats, write


@pytest.mark.parametrize("dtype", [np.float16, ml_dtypes.bfloat16])
def test_they_stay_16_bits_in_the_library(dtype, tmp_path):
    text = """g (int64[N] tokens) => (float[N, 512] y) {
      table = Cast <to = 1> (stored_table)
      matrix = Cast <to = 1> (stored_matrix)
      rows = Gather(table, tokens)
      sums = MatMul(rows, matrix)
      y = Mul(sums, factors)
    }"""
    table, matrix = floats(1000, 600).astype(dtype), floats(600, 512).astype(dtype)
    path = write(text, tmp_path, stored_table=table, stored_matrix=matrix, factors=floats(512))
    library = onnx_text.build(path)
    assert library.stat().st_size < path.stat().st_size + 100_000
    for tokens in np.int64([999]), np.arange(0, 1000, 17):
        expected = table[tokens].astype(np.float64) @ matrix.astype(np.float64) * floats(512)
        np.testing.assert_allclose(
            tools.run_model(library, [tokens]).outputs[0], expected, 1e-5, 2e-4
        )


def test_sums_stay_float32_until_a_node_could_tell(tmp_path):
    text = """g (float16[1, 2] x)
    => (float16[1, 1] kept, float[1, 1] rounded, float16[1, 2] plain) {
      sums = MatMul(x, ones)
      kept = Sub(sums, large)
      rounded = Cast <to = 1> (sums)
      raised = Add(x, large)
      plain = Sub(raised, large)
    }"""
    path = write(text, tmp_path, ones=np.ones([2, 1], np.float16), large=np.float16([2048]))
    kept, rounded, plain = tools.run_model(path, [np.float16([[2048, 0.5]])]).outputs
    assert (kept.item(), rounded.item(), plain.tolist()) == (0.5, 2048, [[2048, 0]])


def test_a_precision_must_be_known(tmp_path):
    path = onnx_text.save("g (float[2] x) => (float[2] y) { y = Relu(x) }", tmp_path)
    message = onnx_text.refusal(onnx_text.build, path, "--precision=half")
    assert "the precision 'half' is not float32, bfloat16 or float16" in message
