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


def values(*shape, dtype=np.float32):
    if dtype == np.float32:
        return RANDOM.standard_normal(shape).astype(dtype)
    return RANDOM.integers(-127, 128, shape).astype(dtype)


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


def windows(x, size, stride, dilation, pad, filler=0):
    """[N, H, W, C, KH, KW]"""
    x = np.pad(x.astype(float), [(0, 0), pad, pad, (0, 0)], constant_values=filler)
    extent = (size - 1) * dilation + 1
    every = np.lib.stride_tricks.sliding_window_view(x, (extent, extent), (1, 2))
    return every[:, ::stride, ::stride, :, ::dilation, ::dilation]


WINDOWS = [(1, 1, 1, (0, 0)), (3, 1, 1, (1, 1)), (3, 2, 1, (0, 1)), (3, 1, 2, (0, 0))]
WINDOWS += [(1, 2, 1, (0, 0)), (9, 3, 1, (4, 6))]
IMAGES = [(1, 3, width) for width in range(1, 28)] + [(2, 9, 50), (0, 5, 5), (3, 7, 7)]
TYPES = [("f32", "f32", "f32"), ("i16", "i8", "i32")]
NUMPY = {"f32": np.float32, "i16": np.int16, "i8": np.int8}


@pytest.mark.parametrize("types", TYPES, ids=lambda types: types[0])
@pytest.mark.parametrize("is_depthwise", [False, True], ids=["dense", "depthwise"])
@pytest.mark.parametrize(("size", "stride", "dilation", "pad"), WINDOWS, ids=str)
def test_convolutions(build, size, stride, dilation, pad, is_depthwise, types):
    weights = values(1 if is_depthwise else 19, size, size, 11, dtype=NUMPY[types[1]])
    op = f"nn.{'depthwise_' * is_depthwise}conv2d % strides {[stride] * 2}"
    op += f" dilations {[dilation] * 2} padding {[*pad, *pad]}"
    filter_type = "x".join(map(str, [*weights.shape, types[1]]))
    model = build(function([f"s0xs1xs2x11x{types[0]}", filter_type], op, f"?x?x?x?x{types[2]}"))
    extent = (size - 1) * dilation + 1
    for batch, height, width in IMAGES:
        x = values(batch, height + extent, width, 11, dtype=NUMPY[types[0]])
        if width + sum(pad) < extent:
            assert "node 'it'" in refusal(model, [x, weights])
            continue
        formula = "nhwcij,oijc->nhwc" if is_depthwise else "nhwcij,oijc->nhwo"
        check(
            model,
            [x, weights],
            np.einsum(formula, windows(x, size, stride, dilation, pad), weights),
        )


def test_a_transposed_convolution(build):
    op = "nn.transpose_conv2d % strides [2, 2] padding [1, 0, 1, 0]"
    model = build(function(["s0xs1xs2x3xf32", "5x3x3x3xf32"], op, "?x?x?x?xf32"))
    weights = values(5, 3, 3, 3)
    for batch, height, width in IMAGES:
        x = values(batch, height, width, 3)
        full = np.zeros([batch, 2 * height + 1, 2 * width + 1, 5])
        for i, j in np.ndindex(3, 3):
            full[:, i : i + 2 * height : 2, j : j + 2 * width : 2] += x @ weights[:, i, j].T
        check(model, [x, weights], full[:, 1:, 1:])


@pytest.mark.parametrize(("name", "combine"), [("max", np.nanmax), ("avg", np.nanmean)])
def test_pools(build, name, combine):
    op = f"nn.{name}_pool2d % window [3, 3] strides [2, 2] padding [1, 1, 1, 1]"
    model = build(function(["s0xs1xs2xs3xf32"], op, "?x?x?x?xf32"))
    for image, channels in zip(IMAGES, itertools.cycle([1, 5, 37])):
        x = values(*image, channels)
        check(model, [x], combine(windows(x, 3, 2, 1, (1, 1), np.nan), (4, 5)))


@pytest.mark.parametrize("types", TYPES, ids=lambda types: types[0])
@pytest.mark.parametrize("flag", ["", "transpose_rhs"])
def test_matrix_products(build, flag, types):
    inputs = [f"s0xs1xs2x{types[0]}", f"s3xs4xs5x{types[1]}"]
    model = build(function(inputs, f"nn.matmul % {flag}", f"?x?x?x{types[2]}"))
    for batch, rows, depth, columns in itertools.product([1, 2], [0, 1, 5, 53], [0, 1, 8], [1, 35]):
        lhs = values(2, rows, depth, dtype=NUMPY[types[0]])
        rhs = values(batch, depth, columns, dtype=NUMPY[types[1]])
        check(model, [lhs, rhs.mT if flag else rhs], lhs.astype(float) @ rhs)
    assert "nn.matmul of [1, 2, 3] and [1, 4, 4]" in refusal(
        model, [values(1, 2, 3, dtype=lhs.dtype), values(1, 4, 4, dtype=rhs.dtype)]
    )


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


@pytest.mark.parametrize("axes", [[0], [1], [2], [0, 2], [0, 1, 2]], ids=str)
def test_reductions(build, axes):
    model = build(function(["s0xs1xs2xf32"], f"nn.reduce sum % axes {axes}", "?x?x?xf32"))
    for shape in itertools.product([0, 3], [1, 6], [0, 1, 7, 8, 45, 70]):
        x = values(*shape)
        check(model, [x], x.sum(tuple(axes), keepdims=True))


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


def test_winograd_at_any_size(build):
    weights = values(21, 3, 3, 19)
    model = build(f"""func.func @main(%x: {{s0xs1xs2x19xf32}}) -> {{?x?x?x?xf32}} {{
      %w = nn.constant dense<"0x{weights.tobytes().hex()}"> : {{21x3x3x19xf32}}
      %y = nn.conv2d %x, %w strides [1, 1] dilations [1, 1] padding [2, 0, 2, 0]
          : ({{s0xs1xs2x19xf32}}, {{21x3x3x19xf32}}) -> {{?x?x?x?xf32}}
      return %y : {{?x?x?x?xf32}}
    }}""")
    for image in IMAGES:
        x = values(*image, 19)
        check(model, [x], np.einsum("nhwcij,oijc->nhwo", windows(x, 3, 1, 1, (2, 0)), weights))


@pytest.mark.parametrize("cpu", ["native", "x86-64"])
def test_masked_keys_in_attention(build, cpu):
    """A row with no key left is NaN, as in the formula, unless its mask is finite."""
    inputs = ["3x4xf32", "s0x4xf32", "s0x2xf32", "3xs0xf32"]
    model = build(function(inputs, "nn.attention % scale 1.0", "?x?xf32"), "--cpu", cpu)
    q, k, v, mask = values(3, 4), values(21, 4), values(21, 2), np.zeros([3, 21], np.float32)
    mask[0, 5:], mask[1], mask[2] = -np.inf, -np.inf, np.finfo(np.float32).min
    check(model, [q, k, v, mask], [softmax(q[0] @ k[:5].T) @ v[:5], [np.nan] * 2, v.mean(0)])
