"""What ONNX's node tests leave out: old opsets, edge values, and one object at several sizes."""

import re

import numpy as np
import pytest

from support import tools
from support.onnx_text import assert_same, build, compare, floats, imported, ints, refusal, save

IMAGES = [[floats(2, 4, 6)], [floats(1, 2, 3)]]

# Each is an opset and the nodes that make y from x, of shape [N, C, W].
UNARY = {
    "slice attributes": (9, "y = Slice<starts=[1, -4], ends=[1000, -1], axes=[1, 2]>(x)"),
    "pad attributes": (7, "y = Pad<pads=[0, 1, -1, 0, 0, 2], value=1.5>(x)"),
    "pad cuts and mirrors": (7, 'y = Pad<pads=[0, 1, -1, 0, 0, 1], mode="reflect">(x)'),
    "clip attributes": (7, "y = Clip<min=-0.5>(x)"),
    "softmax flattens": (11, "y = Softmax(x)"),
    "log softmax flattens": (7, "y = LogSoftmax<axis=0>(x)"),
    "hardmax flattens": (11, "y = Hardmax(x)"),
    "top k attribute": (9, "y, i = TopK<k=2, axis=1>(x)"),
    "squeeze attributes": (11, "u = Unsqueeze<axes=[-1, 0]>(x) y = Squeeze<axes=[0, 4]>(u)"),
    "reduce attributes": (11, "y = ReduceLogSumExp<axes=[-1, 0]>(x)"),
    "split evenly": (11, "t = Concat<axis=1>(x, x) a, b = Split<axis=1>(t) y = Mul(a, b)"),
    "dropout": (7, "y, mask = Dropout<ratio=0.3>(x)"),
    "elu with alpha": (7, "y = Elu<alpha=-0.5>(x)"),
    "sequence": (
        13,
        """t = Concat<axis=0>(x, x) two = Constant<value_int=2>() n = Shape(x)
           zero = Constant<value_ints=[0]>() b = Gather(n, zero) sizes = Concat<axis=0>(b, b)
           s = SplitToSequence(t, sizes) last = Constant<value_int=-1>() e = SequenceAt(s, last)
           m = Neg(e) u = SequenceInsert(s, m, last) v = SequenceErase(u)
           y = ConcatFromSequence<axis=-1>(v)""",
    ),
}


@pytest.mark.parametrize("name", UNARY)
def test_op_at_two_sizes(name, tmp_path):
    opset, nodes = UNARY[name]
    text = f"g (float[N, C, W] x) => (float[?, ?, ?] y) {{ {nodes} }}"
    compare(save(text, tmp_path, opset), *IMAGES)


def test_functions_keep_their_digits_at_the_extremes(tmp_path):
    references = {
        "Sinh": np.sinh,
        "Cosh": np.cosh,
        "Asin": np.arcsin,
        "Acos": np.arccos,
        "Atan": np.arctan,
        "Asinh": np.arcsinh,
        "Acosh": np.arccosh,
        "Atanh": np.arctanh,
        "Softplus": lambda x: np.logaddexp(x, 0),
        "Sign": np.sign,
    }
    sizes = [0, 1e-20, 1e-6, 1e-3, 0.5, 0.9999, 1, 1.0001, 30, 80, 1e8, 1e30, np.inf, np.nan]
    x = np.float32([sizes, np.negative(sizes)])
    ports = ", ".join(f"float[2, 14] y{op}" for op in references)
    nodes = " ".join(f"y{op} = {op}(x)" for op in references)
    path = save(f"g (float[2, 14] x) => ({ports}) {{ {nodes} }}", tmp_path)
    for (op, reference), actual in zip(
        references.items(), tools.run_model(path, [x]).outputs, strict=True
    ):
        with np.errstate(all="ignore"):
            expected = reference(x.astype(np.float64)).astype(np.float32)
        np.testing.assert_allclose(actual, expected, rtol=1e-5, err_msg=op)


def test_slice_by_inputs(tmp_path):
    text = """g (float[A, B] x, int64[1] s, int64[1] e, int64[1] a, int64[1] t) => (float[?, ?] y)
              { y = Slice(x, s, e, a, t) }"""
    generator = np.random.default_rng(0)
    ends = [-(2**63), -7, -3, -1, 0, 1, 4, 5, 2**40]
    runs = [
        [
            floats(*generator.choice([0, 1, 5], 2, p=[0.1, 0.2, 0.7])),
            *(ints([generator.choice(c)]) for c in (ends, ends, [-2, -1, 0, 1], [-3, -1, 1, 2])),
        ]
        for _ in range(60)
    ]
    compare(save(text, tmp_path), *runs)


def test_reshape_by_an_input(tmp_path):
    text = "g (float[A, B, C] x, int64[3] s) => (float[?, ?, ?] y) { y = Reshape(x, s) }"
    shapes = [[0, -1, 2], [-1, 0, 0], [4, 3, 2], [1, 1, -1]]
    compiled = compare(save(text, tmp_path), *([floats(2, 3, 4), ints(s)] for s in shapes))
    for shape in [5, -1, 1], [-1, -1, 2], [-2, 3, 4], [2, 3, 5]:
        assert "Reshape -> y" in refusal(tools.run_model, compiled, [floats(2, 3, 4), ints(shape)])


def test_axes_from_an_input(tmp_path):
    text = """g (float[A, B, C] x, int64[2] axes) => (float[?] m, float[?, ?, ?] u, float[?] s) {
                m = ReduceMean<keepdims=0>(x, axes) u = Unsqueeze(m, axes) s = Squeeze(u, axes) }"""
    lists = [[0, 1], [-1, 0], [2, 1]]
    compiled = compare(save(text, tmp_path), *([floats(2, 3, 4), ints(axes)] for axes in lists))
    for axes in [0, 3], [1, -2]:
        assert "an axis is" in refusal(tools.run_model, compiled, [floats(2, 3, 4), ints(axes)])


def test_sizes_that_depend_on_data(tmp_path):
    text = """g (int64[A, B] x) => (int64[2, ?] n, int64[?] u, int64[?] i, int64[?] r, int64[?] c,
                                    int64[?, ?] rows) {
                n = NonZero(x) u, i, r, c = Unique<sorted=0>(x) rows = Unique<axis=0>(x) }"""
    tables = [[[0, 0]], [[3, 0, -1], [3, -1, 2], [3, 0, -1], [-(2**63), 0, 7]]]
    compare(save(text, tmp_path), *([ints(table)] for table in tables))


def test_indices_that_cover_a_corner(tmp_path):
    text = """g (float[A, B] x, int64[C, D] i, float[C, D] u) => (float[?, ?] g, float[?, ?] s) {
                g = GatherElements<axis=1>(x, i)
                s = ScatterElements<axis=1, reduction="add">(x, i, u) }"""
    compare(save(text, tmp_path), [floats(3, 4), ints([[3, -4, 3], [1, -1, 0]]), floats(2, 3)])


def test_cumulative_product(tmp_path):
    text = """g (float[A, B] x, int64 axis) => (float[A, B] y, float[A, B] z) {
                y = CumProd(x, axis) z = CumProd<exclusive=1, reverse=1>(x, axis) }"""
    x = np.float32([[1, 2, 3], [4, 5, 6]])
    outputs = tools.run_model(save(text, tmp_path, 26), [x, ints(-1)]).outputs
    assert_same(outputs, [np.cumprod(x, 1), np.float32([[6, 3, 1], [30, 6, 1]])])


def test_bit_cast(tmp_path):
    path = save("g (float[3] x) => (int32[3] y) { y = BitCast<to=6>(x) }", tmp_path, 26)
    assert_same(tools.run_model(path, [floats(3)]).outputs, [floats(3).view(np.int32)])


def test_cast_through_bfloat16(tmp_path):
    text = "g (float[N] x) => (float[N] y) { b = Cast<to=16>(x) y = Cast<to=1>(b) }"
    ties = np.float32([1 + 2**-8, 1 + 3 * 2**-8, np.inf, np.nan])
    compare(save(text, tmp_path), [floats(50)], [ties])


@pytest.mark.parametrize(
    "node",
    [
        "Gather(x, i)",
        "GatherElements(x, i)",
        "GatherND(x, i)",
        "ScatterElements(x, i, u)",
        "ScatterND(x, i, row)",
    ],
)
def test_index_out_of_range(node, tmp_path):
    text = f"""g (float[N, 2] x, int64[1, 1] i) => (y) <float[1, 1] u = {{9}},
               float[1, 2] row = {{8, 9}}> {{ [lookup] y = {node} }}"""
    compiled = compare(save(text, tmp_path), *([floats(3, 2), ints([[i]])] for i in (2, -3)))
    for index in 3, -4, 2**32, -(2**63):
        message = refusal(tools.run_model, compiled, [floats(3, 2), ints([[index]])])
        assert re.search("'lookup'.*an index is .* between -3 and 2", message)


def test_expand_checks_the_sizes_that_it_is_given(tmp_path):
    text = "g (float[3] x, int64[2] s) => (float[?, ?] y) { y = Expand(x, s) }"
    compiled = compare(save(text, tmp_path), *([floats(3), ints(s)] for s in ([2, 1], [0, 3])))
    for shape in [2, 2], [-1, 3]:
        assert "Expand -> y" in refusal(tools.run_model, compiled, [floats(3), ints(shape)])


def test_dropout_refuses_to_train(tmp_path):
    text = "g (float[3] x, float r, bool t) => (float[3] y) { y = Dropout(x, r, t) }"
    compiled = build(save(text, tmp_path))
    inputs = [floats(3), np.float32(0.5), np.bool_(True)]
    assert "training mode" in refusal(tools.run_model, compiled, inputs)


def test_pytorch_shape_arithmetic_leaves_no_ops(tmp_path):
    text = """g (float[B, T, 12] x, float[1, 1, 1, 4] m) => (float[?, ?, ?, ?] y)
        <int64 zero = {0}, int64 one = {1}, int64[1] first = {0}, int64[2] heads = {3, -1},
         int64[2] tail = {1, -1}, int64 minus = {-1}, float two = {2}> {
        s = Shape(x) b = Gather(s, zero) t = Gather(s, one)
        b1 = Unsqueeze(b, first) t1 = Unsqueeze(t, first)
        split = Concat<axis=0>(b1, t1, heads) r = Reshape(x, split)
        wish = Concat<axis=0>(b1, t1, tail) rank = Shape(wish)
        ones = ConstantOfShape<value=int64[1] {1}>(rank) marks = Mul(ones, minus)
        keeps = Equal(wish, marks) size = Where(keeps, ones, wish) e = Expand(m, size)
        p = Pow(r, two) y = Add(p, e) }"""
    path = save(text, tmp_path)
    ops = re.findall(r"(?<!#)\bnn\.(\w+) (?!=)", imported(path))
    assert ops == ["reshape", "broadcast", "mul", "add"]
    compare(path, [floats(2, 5, 12), floats(1, 1, 1, 4)])


def test_a_table_cut_to_a_length_keeps_that_length(tmp_path):
    text = """g (float[T] x) => (float[?] y) <float[4] table = {1, 2, 3, 4}, int64[1] zero = {0}> {
              n = Shape(x) positions = Slice(table, zero, n) y = Add(x, positions) }"""
    path = save(text, tmp_path)
    assert "-> (tensor<?xf32, #nn.dims<s0>>" in imported(path)
    compiled = compare(path, *([floats(n)] for n in (0, 1, 3, 4)))
    assert "Add -> y" in refusal(tools.run_model, compiled, [floats(5)])


@pytest.mark.parametrize(
    "nodes",
    [
        "y = ReduceMax(x, one)",
        "y = ReduceProd<keepdims=0>(x, one)",
        "y = ReduceLogSumExp(x, one)",
        "y = CumSum<exclusive=1, reverse=1>(x, scalar)",
        "y = Softmax(x)",
        "y = Tile(x, pair)",
        "y = Pad(x, pair, , one)",
        "y = Trilu(x)",
        "y = NonZero(x)",
        "y = Unique(x)",
        "y = Concat<axis=1>(x, x)",
        "y = Slice(x, minus, far, one, minus)",
        "s = Shape<start=1>(x) y, i = TopK<largest=0>(x, s)",
        "n = Size(x) z = Sub(n, n) y = Range(z, n, scalar)",
        "f = Reshape(x, minus) c = IsNaN(f) y = Compress(x, c)",
    ],
)
def test_sizes_that_turn_out_empty(nodes, tmp_path):
    text = f"""g (float[A, B] x) => (y) <int64[1] one = {{1}}, int64[1] minus = {{-1}},
               int64[1] far = {{-99}}, int64 scalar = {{1}}, int64[2] pair = {{2, 1}}>
               {{ {nodes} }}"""
    compare(save(text, tmp_path), [floats(2, 3)], [floats(0, 3)], [floats(2, 0)])


def test_pads_as_pytorch_reorders_them_keep_the_channels_static(tmp_path):
    text = """g (float[N, 3, W] x, int64[2] ends) => (float[?, ?, ?] y)
        <int64[4] zeros = {0, 0, 0, 0}, int64[2] pairs = {-1, 2}, int64[1] last = {-1},
         int64[1] past = {-9}, int64[1] rows = {0}> {
        listed = Concat<axis=0>(ends, zeros) table = Reshape(listed, pairs)
        reversed = Slice(table, last, past, rows, last) turned = Transpose(reversed)
        pads = Reshape(turned, last) y = Pad(x, pads)
    }"""
    path = save(text, tmp_path)
    compare(path, [floats(2, 3, 5), ints([1, 2])], [floats(1, 3, 4), ints([-1, 3])])
    assert re.search(r"return .* tensor<\?x3x\?xf32, #nn.dims<s0,", imported(path))
