"""ONNX fixes only the distributions. Each bound here is about five standard errors."""

import numpy as np
import pytest

from support import tools
from support.onnx_text import build, imported, refusal, save

COUNT = 40_000


def test_distributions(tmp_path):
    text = f"""g (float[N] p, float[2, 3] logits) =>
        (float[N] n, float[N] m, double[{COUNT}] u, float[N] b, int32[2, {COUNT}] k) {{
        n = RandomNormalLike<mean=3.0, scale=2.0>(p) m = RandomNormalLike(p)
        u = RandomUniform<shape=[{COUNT}], low=-1.0, high=3.0, dtype=11>()
        b = Bernoulli(p) k = Multinomial<sample_size={COUNT}>(logits) }}"""
    chances = np.float32([[0.2, 0.3, 0.5], [0.9, 0.1, 1e-30]])
    inputs = [np.full(COUNT, 0.2, np.float32), np.log(chances)]
    normal, other, uniform, coins, classes = tools.run_model(save(text, tmp_path), inputs).outputs
    assert np.quantile(normal, [0.1587, 0.5, 0.9772]) == pytest.approx([1, 3, 7], abs=0.14)
    assert abs(np.corrcoef(normal, other)[0, 1]) < 0.025
    assert abs(np.corrcoef(normal[1:], normal[:-1])[0, 1]) < 0.025
    assert uniform.dtype == np.float64
    assert np.quantile(uniform, [0, 0.25, 1]) == pytest.approx([-1, 0, 3], abs=0.05)
    assert set(coins) == {0, 1}
    assert coins.mean() == pytest.approx(0.2, abs=0.01)
    shares = [np.bincount(row, minlength=3) / COUNT for row in classes]
    np.testing.assert_allclose(shares, chances, atol=0.013)


def test_each_run_draws_new_numbers(tmp_path):
    text = "g () => (float[64] y) { y = RandomUniform<shape=[64], seed=5.0>() }"
    model = build(save(text, tmp_path))
    first, again, second = (tools.run_model(model, [], "--repeat", n).outputs[0] for n in (1, 1, 2))
    np.testing.assert_array_equal(first, again)
    assert not set(first) & set(second)


def test_a_loop_would_repeat_its_numbers(tmp_path):
    text = """g (int64 n) => (float[?] y) {
              y = Loop(n) <body = b (int64 i, bool c) => (c, float r) {
              r = RandomUniformLike<dtype=1>(i) }> }"""
    assert "cannot draw random numbers inside a loop" in refusal(imported, save(text, tmp_path))
