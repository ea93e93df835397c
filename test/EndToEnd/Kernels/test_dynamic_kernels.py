"""One object at many sizes, against NumPy, with a guard page after every buffer."""

import itertools
import re

import numpy as np
import pytest

from support import runtime, tools
from support.goldens import assert_close

RANDOM = np.random.default_rng(0)


def tensor(text):
    """Spells "s0x3xf32" as a type. A question mark is left for the compiler to work out."""
    *sizes, element = text.split("x")
    symbols = [size for size in sizes if size[0] in "sv"]
    shape = "".join("?x" if size in symbols else f"{size}x" for size in sizes)
    return f"tensor<{shape}{element}{f', #nn.dims<{chr(44).join(symbols)}>' if symbols else ''}>"


@pytest.fixture(scope="module")
def guarded(tmp_path_factory):
    return runtime.Runtime(tmp_path_factory.mktemp("runtime"), guard_pages=True)


@pytest.fixture
def build(guarded, tmp_path):
    """In the text, {s0x3xf32} stands for a tensor type."""

    def compile_text(text, *options):
        path = tmp_path / "model.mlir"
        path.write_text(re.sub(r"\{([\w?]+)\}", lambda match: tensor(match[1]), text))
        library = tools.compile_model(path, tmp_path / "m.so", *(options or ("--cpu", "native")))
        return runtime.Execution(guarded, library)

    return compile_text


def function(inputs, op, result):
    """A model of one op, whose operands are written as `%`."""
    names = [f"%x{index}" for index in range(len(inputs))]
    types = [f"{{{each}}}" for each in inputs]
    arguments = ", ".join(f"{name}: {kind}" for name, kind in zip(names, types, strict=True))
    return f"""func.func @main({arguments}) -> {{{result}}} {{
      %y = {op.replace("%", ", ".join(names))} : ({", ".join(types)}) -> {{{result}}} loc("it")
      return %y : {{{result}}}
    }}"""


def values(*shape):
    return RANDOM.standard_normal(shape).astype(np.float32)


def check(execution, inputs, expected):
    (actual,) = execution.run(inputs)
    tolerance = 1e-4 if actual.dtype == np.float32 else 0
    shapes = str([each.shape for each in inputs])
    assert_close(actual, np.asarray(expected).astype(actual.dtype), tolerance, tolerance, shapes)


def refusal(execution, inputs):
    with pytest.raises(runtime.CallError) as caught:
        execution.run(inputs)
    assert caught.value.status == runtime.INVALID_ARGUMENT
    assert execution.rung() == "none"
    return str(caught.value)


@pytest.mark.parametrize("op", ["conv2d", "depthwise_conv2d"])
def test_a_window_must_fit_the_image(build, op):
    text = f"nn.{op} % strides [1, 1] dilations [2, 2] padding [0, 0, 0, 0]"
    model = build(function(["s0xs1xs2x11xf32", "1x3x3x11xf32"], text, "?x?x?x?xf32"))
    for width in range(1, 5):
        assert "node 'it'" in refusal(model, [values(1, 8, width, 11), values(1, 3, 3, 11)])


def test_a_matrix_product_broadcasts_its_batch_and_checks_its_depth(build):
    model = build(function(["s0xs1xs2xf32", "s3xs4xs5xf32"], "nn.matmul %", "?x?x?xf32"))
    for batch, rows, depth in itertools.product([1, 2], [0, 5, 53], [0, 8]):
        lhs, rhs = values(2, rows, depth), values(batch, depth, 35)
        check(model, [lhs, rhs], lhs.astype(float) @ rhs)
    message = refusal(model, [values(1, 2, 3), values(1, 4, 4)])
    assert "nn.matmul of [1, 2, 3] and [1, 4, 4]" in message


@pytest.mark.parametrize("cpu", ["native", "x86-64"])
def test_a_dynamic_size_of_one_broadcasts(build, cpu):
    model = build(function(["s0xs1xf32", "s2xs3xf32"], "nn.sub %", "?x?xf32"), "--cpu", cpu)
    for rows, columns in (3, 41), (0, 7), (2, 0), (1, 1030):
        for first, second in itertools.product(
            itertools.product([1, rows], [1, columns]), repeat=2
        ):
            x, y = values(*first), values(*second)
            check(model, [x, y], x - y)
    message = refusal(model, [values(2, 3), values(2, 4)])
    assert "node 'it': the sizes do not fit: nn.sub of [2, 3] and [2, 4]" in message
    check(model, [x, y], x - y)


def test_sizes_that_are_declared_equal_are_checked(build):
    model = build(function(["s0x2xf32", "s0x2xf32"], "nn.add %", "?x?xf32"))
    assert "node 'it'" in refusal(model, [values(3, 2), values(4, 2)])


def softmax(x):
    powers = np.exp(x - x.max(-1, keepdims=True))
    return powers / powers.sum(-1, keepdims=True)


def test_attention(build):
    inputs = ["s0x2xs1x8xf32", "s0x2xs2x8xf32", "s0x2xs2x5xf32", "s3x1x1xs2xf32"]
    model = build(function(inputs, "nn.attention % scale 0.25", "?x?x?x?xf32"))
    for batch, queries, keys in itertools.product([1, 3], [1, 7, 50], [1, 9, 67]):
        q, k = values(batch, 2, queries, 8), values(batch, 2, keys, 8)
        v, mask = values(batch, 2, keys, 5), values(1, 1, 1, keys)
        check(model, [q, k, v, mask], softmax(q @ k.mT / 4 + mask) @ v)


def test_layer_norm(build):
    inputs = ["s0x37xf32", "37xf32", "37xf32"]
    model = build(function(inputs, "nn.layer_norm % epsilon 0.5", "?x?xf32"))
    for rows in 0, 1, 9:
        x, scale, bias = values(rows, 37), values(37), values(37)
        normal = (x - x.mean(1, keepdims=True)) / np.sqrt(x.var(1, keepdims=True) + 0.5)
        check(model, [x, scale, bias], normal * scale + bias)


@pytest.mark.parametrize("mode", ["constant", "reflect", "symmetric", "edge", "wrap"])
def test_padding(build, mode):
    model = build(function(["s0xs1xf32"], f"nn.pad {mode} % low [1, 2] high [0, 1]", "?x?xf32"))
    for shape in (2, 3), (5, 40), *[(0, 20), (2, 0)] * (mode == "constant"):
        x = values(*shape)
        check(model, [x], np.pad(x, [(1, 0), (2, 1)], mode))
    if mode != "constant":
        assert "node 'it'" in refusal(model, [values(0, 3)])


def test_a_gather_reads_nothing_outside_its_table(build):
    model = build(function(["s0xs1xf32", "s2x1xi64"], "nn.gather % axis 0", "?x?xf32"))
    indices = np.array([[0], [2], [-1], [1 << 40]])
    for rows, columns in itertools.product([0, 1, 3], [1, 21]):
        table = values(rows, columns)
        inside = (indices >= 0) & (indices < rows)
        check(
            model,
            [table, indices],
            np.vstack([table, [0] * columns])[np.where(inside, indices, rows)[:, 0]],
        )


SIZED_BY_DATA = """
func.func @main(%x: {s0xf32}, %n: {2xi64}) -> {?x?xf32} {
  nn.check %n "a 100% size" between -1 and 1000 : {2xi64} loc("limit")
  %twice = nn.add %n, %n : ({2xi64}, {2xi64}) -> {2xi64}
  nn.size v1 = %twice[0] : {2xi64}
  nn.size v2 = %n[1] : {2xi64}
  %e = nn.exp %x : ({s0xf32}) -> {?xf32}
  %y = nn.reshape %e to [v1, v2] : ({?xf32}) -> {?x?xf32} loc("fold")
  return %y : {?x?xf32}
}"""


def test_sizes_from_data(build):
    model = build(SIZED_BY_DATA)
    for rows, columns in (3, 5), (0, 4), (1, 1):
        x = values(2 * rows * columns)
        check(model, [x, np.array([rows, columns])], np.exp(x).reshape(2 * rows, columns))
    assert "node 'fold'" in refusal(model, [values(6), np.array([2, 2])])
    assert "node 'fold'" in refusal(model, [values(2), np.array([-1, -1])])
    message = refusal(model, [values(6), np.array([2, 1001])])
    assert "node 'limit': a 100% size is 1001, but must lie between -1 and 1000" in message


# Carries a growing list and two values that change places, and collects a branch's result.
LOOP = """
func.func @main(%n: {i32}, %x: {s0xf32}, %y: {s0xf32}) -> ({?xf32}, {?xf32}, {?x?xf32}) {
  %zero = nn.constant dense<0> : {i32}
  %one = nn.constant dense<1> : {i32}
  %starts = nn.compare ne %zero, %n : ({i32}, {i32}) -> {i1}
  %r:5 = nn.loop %starts (%zero, %x, %x, %y)
      : ({i1}, {i32}, {s0xf32}, {s0xf32}, {s0xf32})
      -> ({i32}, {?xf32}, {s0xf32}, {s0xf32}, {?x?xf32}) {
  ^bb0(%i: {i32}, %list: {?xf32}, %a: {s0xf32}, %b: {s0xf32}):
    %longer = nn.concat %list, %b axis 0 : ({?xf32}, {s0xf32}) -> {?xf32}
    %isFirst = nn.compare eq %i, %zero : ({i32}, {i32}) -> {i1}
    %item = nn.if %isFirst : ({i1}) -> {?xf32} {
      nn.yield %x : {s0xf32}
    } else {
      %product = nn.mul %a, %y : ({s0xf32}, {s0xf32}) -> {?xf32}
      nn.yield %product : {?xf32}
    }
    %next = nn.add %i, %one : ({i32}, {i32}) -> {i32}
    %goesOn = nn.compare ne %next, %n : ({i32}, {i32}) -> {i1}
    nn.yield %goesOn, %next, %longer, %b, %a, %item
        : {i1}, {i32}, {?xf32}, {s0xf32}, {s0xf32}, {?xf32}
  } loc("repeat")
  %last = nn.copy %r#2 : ({s0xf32}) -> {?xf32}
  return %r#1, %last, %r#4 : {?xf32}, {?xf32}, {?x?xf32}
}"""


def test_a_loop_with_a_branch(build):
    model = build(LOOP)
    for count, size in (9, 20), (0, 3), (1, 0), (4, 7):
        x, y = values(size), values(size)
        joined, last, items = model.run([np.int32(count), x, y])
        turns = [[x, y][index % 2] for index in range(count + 1)]
        np.testing.assert_array_equal(joined, np.concatenate(turns))
        np.testing.assert_array_equal(last, turns[-1])
        expected = [x, *(each * y for each in turns[1:-1])][:count]
        np.testing.assert_array_equal(items, np.reshape(expected, [count, size if count else 0]))


def test_an_endless_loop_ends_at_the_timeout(build):
    model = build(LOOP)
    model.set_loop_timeout(0.01)
    with pytest.raises(runtime.CallError, match="node 'repeat'") as caught:
        model.run([np.int32(-1), values(0), values(0)])
    assert (caught.value.status, model.rung()) == (runtime.DEADLINE_MISSED, "none")
    model.set_loop_timeout(0)
    assert model.run([np.int32(2), values(1), values(1)])[0].shape == (3,)


@pytest.mark.parametrize("cpu", ["native", "x86-64"])
def test_masked_keys_in_attention(build, cpu):
    """A row with no key left is NaN, as in the formula, unless its mask is finite."""
    inputs = ["3x4xf32", "s0x4xf32", "s0x2xf32", "3xs0xf32"]
    model = build(function(inputs, "nn.attention % scale 1.0", "?x?xf32"), "--cpu", cpu)
    q, k, v, mask = values(3, 4), values(21, 4), values(21, 2), np.zeros([3, 21], np.float32)
    mask[0, 5:], mask[1], mask[2] = -np.inf, -np.inf, np.finfo(np.float32).min
    check(model, [q, k, v, mask], [softmax(q[0] @ k[:5].T) @ v[:5], [np.nan] * 2, v.mean(0)])
