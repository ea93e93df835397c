"""Small graphs of the forms in benchmarks/growth.py, each past the size where its code changes."""

import numpy as np
import pytest

from support import tools
from support.onnx_text import assert_same, build, compare, floats, refusal, run_reference, save
from support.runtime import Execution


@pytest.mark.parametrize("axis", [0, 1])
def test_a_concatenation_of_many_dynamic_inputs(axis, tmp_path):
    inputs = [floats(*np.roll([i % 3 + 1, 2], axis)) + i for i in range(130)]
    ports = ", ".join(f"float[{', '.join(np.roll([f'N{i}', '2'], axis))}] x{i}" for i in range(130))
    names = ", ".join(f"x{i}" for i in range(130))
    compare(save(f"g ({ports}) => (y) {{ y = Concat<axis={axis}>({names}) }}", tmp_path), inputs)


def test_a_chain_of_dynamic_concatenations(runtime, tmp_path):
    ports = ", ".join(f"float[N{i}, 3] x{i}" for i in range(70))
    steps = " ".join(f"t{i + 1} = Concat<axis=0>(t{i}, x{i + 1})" for i in range(69))
    path = save(f"g ({ports}) => (t69, t30) {{ t0 = Neg(x0) {steps} }}", tmp_path)
    execution = Execution(runtime, build(path))
    for most in 2, 5:
        inputs = [floats(i % most, 3) + i for i in range(70)]
        assert_same(execution.run(inputs), run_reference(path, inputs))


def test_each_of_many_checks_is_made(tmp_path):
    steps = " ".join(
        f"i{i} = Constant<value_int={i}>() x{i} = Gather(x, i{i}) t{i + 1} = Max(t{i}, x{i})"
        for i in range(140)
    )
    path = save(f"g (float[T, N] x) => (t140) <float t0 = {{0}}> {{ {steps} }}", tmp_path)
    library = compare(path, [floats(140, 3)])
    assert "x139" in refusal(tools.run_model, library, [floats(139, 3)])


@pytest.mark.parametrize("rows", [4, "N"])
@pytest.mark.parametrize(
    "step",
    [
        'w = ScatterND<reduction="add">(v, at, row)',
        "u = ScatterND(v, at, row) w = Sub(v, u)",
        'u = Concat<axis=0>(v, row) w = ScatterND<reduction="mul">(u, at, row)',
        "w = Concat<axis=0>(v, v)",
    ],
)
def test_a_loop_that_updates_what_it_carries(step, rows, runtime, tmp_path):
    text = f"""g (int64 n, float[{rows}, 5] x) => (y, old)
        <int64[2] shape = {{1, 1}}, int64[1] back = {{-1}}> {{
        y, old = Loop(n, "", x, x) <body =
            b (int64 i, bool c, float[?, 5] v, float[?, 5] p) => (d, w, q) {{
                d = Identity(c) q = Neg(v) at = Reshape(i, shape)
                last = Gather(v, back) row = Sin(last) {step} }}> }}"""
    path = save(text, tmp_path)
    execution = Execution(runtime, build(path))
    for passes in 1, 4, 2:
        inputs = [np.array(passes), floats(4, 5)]
        assert_same(execution.run(inputs), run_reference(path, inputs))
