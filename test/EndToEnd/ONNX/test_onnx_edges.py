"""Corners of ONNX's ops where a likely reading of the specification is the wrong one."""

import itertools

import numpy as np
import onnx
import pytest
from onnx.reference import ReferenceEvaluator

from ONNX.onnx_layers import Given
from support import ort, tools
from support.onnx_text import assert_same, build, compare, floats, ints, refusal, save


def compare_with_evaluator(path, *input_lists):
    """For what ONNX Runtime does not have."""
    model, library = onnx.load(path), build(path)
    for inputs in input_lists:
        feeds = {port.name: values for port, values in zip(model.graph.input, inputs, strict=True)}
        assert_same(
            tools.run_model(library, inputs).outputs, ReferenceEvaluator(model).run(None, feeds)
        )


QKV = [Given(["b", 4, "q", 8]), Given(["b", 2, "k", 8]), Given(["b", 2, "k", 6])]
LENGTHS = {"b": [1, 2], "q": [1, 5], "k": [9, 6]}
COUNTS = Given(["b"], np.int64, 0, "k")


@pytest.mark.parametrize(
    ("others", "options"),
    [
        ([None, None, None, COUNTS], {"is_causal": 1}),
        ([None, None, None, COUNTS], {"left_window_size": 1, "right_window_size": 2}),
        ([], {"is_causal": 1, "left_window_size": 2}),
        ([Given(["q", "k"])], {"softcap": 0.5}),
        ([Given(["q", 1])], {}),
        ([Given(["b", 1, "q", "k"], np.bool_, 0, 0)], {}),
        ([Given(["q", "k"], np.bool_, 0, 1)], {"is_causal": 1, "softcap": 2.0}),
    ],
)
def test_attention(layers, others, options):
    path, given = layers.save_node("Attention", [*QKV, *others], version=25, **options)
    runs = [dict(zip(LENGTHS, sizes, strict=True)) for sizes in zip(*LENGTHS.values(), strict=True)]
    inputs = [[each.draw(layers.rng, sizes) for each in given.values()] for sizes in runs]
    compare_with_evaluator(path, *inputs)


@pytest.mark.parametrize("mode", range(4))
def test_attention_gives_its_scores(layers, mode):
    past = [Given(["b", 2, 2, 8]), Given(["b", 2, 2, 6])]
    options = {"qk_matmul_output_mode": mode, "softcap": 1.5, "outputs": 4, "version": 23}
    layers.node(
        "Attention", [*QKV, Given(["q", "all"]), *past], {**LENGTHS, "all": [11, 8]}, **options
    )


def test_attention_over_no_keys(tmp_path):
    text = """g (float[2, 3, 8] q, float[2, K, 8] k, float[2, K, 5] v) => (y) {
        t = Transpose<perm=[0, 2, 1]>(k) s = MatMul(q, t) p = Softmax(s) y = MatMul(p, v) }"""
    runs = ([floats(2, 3, 8), floats(2, n, 8), floats(2, n, 5)] for n in (0, 2))
    compare(save(text, tmp_path), *runs)


FILTERS = {"n": [1, 2], "o": [2, 6], "c": [4, 2], "g": [2, 1], "k": [1, 3], "h": [5, 8]}


@pytest.mark.parametrize(
    ("op", "image", "filters", "options"),
    [
        ("Conv", ["n", 4, "h", 5], ["o", 4, 1, 1], {}),
        ("Conv", ["n", "c", "h", 5], ["o", "g", "k", 2], {"group": 2, "pads": [1, 0, 2, 1]}),
        ("Conv", ["n", 3, "h"], ["o", 3, "k"], {"auto_pad": "SAME_LOWER", "strides": [2]}),
        ("Conv", [1, 2, "h", 4, 3], ["o", 2, "k", 2, 2], {"dilations": [2, 1, 1]}),
        ("ConvTranspose", ["n", "c", "h", 3], ["c", "o", "k", 2], {"strides": [2, 1]}),
    ],
)
def test_filters_of_dynamic_shape(layers, op, image, filters, options):
    layers.node(op, [Given(image), Given(filters), Given(["o"])], FILTERS, **options)


def test_integer_filters_of_dynamic_shape(layers):
    inputs = [Given(shape, np.uint8, 0, 255) for shape in (["n", 2, "h", 4], ["o", 2, "k", 2])]
    layers.node("ConvInteger", [*inputs, np.uint8(3), np.uint8(130)], FILTERS, pads=[1, 1, 0, 0])


MAPPINGS = [
    "half_pixel",
    "half_pixel_symmetric",
    "pytorch_half_pixel",
    "asymmetric",
    "align_corners",
]


@pytest.mark.parametrize("mapping", MAPPINGS)
def test_nearest_pixels(mapping, layers):
    roundings = ["round_prefer_floor", "round_prefer_ceil", "floor", "ceil"]
    nodes = " ".join(
        f"""{name}{kind} = Resize<coordinate_transformation_mode="{mapping}", nearest_mode="{name}">
            (x, , {operands})"""
        for name in roundings
        for kind, operands in (("_sized", ", n"), ("_scaled", "s"))
    )
    outputs = ", ".join(f"{name}_sized, {name}_scaled" for name in roundings)
    text = f"g (float[?] x, int64[1] n, float[1] s) => ({outputs}) {{ {nodes} }}"
    path = save(text, layers.folder, 19)
    execution, session = layers.start(path), ort.Session(path)
    scales = itertools.cycle([0.3, 0.6, 0.7, 2 / 3, 1.2, 1.3, 4 / 3, 1.7, 2.2])
    for size, wanted in itertools.product([6, 7, 14, 20, 28, 45], range(1, 60)):
        inputs = [np.arange(size, dtype=np.float32), ints([wanted]), np.float32([next(scales)])]
        assert_same(execution.run(inputs), session.run(inputs))


@pytest.mark.parametrize("mode", ["nearest", "linear", "cubic"])
@pytest.mark.parametrize("mapping", ["align_corners", "tf_crop_and_resize"])
def test_corners_lie_on_the_rounded_size(layers, mode, mapping):
    region = np.float32([0, 0, 0.1, 0.2, 1, 1, 0.83, 0.9])
    inputs = [Given([1, 2, "h", "w"]), region, np.float32([1, 1, 0.5, 1.7])]
    options = {"mode": mode, "coordinate_transformation_mode": mapping}
    layers.node("Resize", inputs, {"h": [17, 3], "w": [9, 12]}, **options)


@pytest.mark.parametrize(
    ("name", "dtype", "triples"),
    [
        ("float", np.float32, [(0.1, 0.4, 0.1), (0, 1, 0.01), (1, -0.3, -0.1), (1, 0, 0.5)]),
        ("double", np.float64, [(0.1, 0.4, 0.1), (0, 1, 0.01)]),
        ("int16", np.int16, [(-30000, 30000, 9999), (30000, -30000, -32768)]),
        ("int32", np.int32, [(-(2**31), 2**31 - 1, 2**30), (3, 3, 1)]),
        (
            "int64",
            np.int64,
            [(-(2**62), 2**62 + 5, 2**61), (2**63 - 1, -(2**63), -(2**63)), (1, 9, -1)],
        ),
    ],
)
def test_ranges(name, dtype, triples, tmp_path):
    path = save(f"g ({name} a, {name} b, {name} c) => (y) {{ y = Range(a, b, c) }}", tmp_path)
    for triple in triples:
        inputs = [np.array(number, dtype) for number in triple]
        numbers = [each.item() for each in inputs]
        expected = np.array((np.arange if name in ("float", "double") else range)(*numbers), dtype)
        constants = [
            f"--input-value={port}={value}" for port, value in zip("abc", numbers, strict=True)
        ]
        assert_same(tools.run_model(path, inputs).outputs, [expected])
        assert_same(tools.run_model(path, [], *constants).outputs, [expected])


@pytest.mark.parametrize(
    ("opset", "dtype", "options"),
    [
        (21, np.float16, {}),
        (23, np.float16, {}),
        (23, np.float16, {"precision": 1}),
        (23, np.float32, {"precision": 10}),
    ],
)
@pytest.mark.parametrize("scale", [0.1, [0.1, 0.07]])
def test_precision_of_quantization(layers, opset, dtype, options, scale):
    inputs = [Given([500, 2], dtype, -12, 12), dtype(scale), np.ones(np.shape(scale), np.int8)]
    path, given = layers.save_node("QuantizeLinear", inputs, version=opset, **options)
    (compare if opset < 23 else compare_with_evaluator)(path, [given["in0"].draw(layers.rng, {})])


@pytest.mark.parametrize(
    "nodes",
    [
        "y = LpNormalization(x)",
        "y = LpNormalization<p=1, axis=0>(x)",
        "t = Mul(x, huge) y = LpNormalization(t)",
        "y = MeanVarianceNormalization<axes=[1], epsilon=0.25>(x)",
        "y = MeanVarianceNormalization<axes: ints = []>(x)",
        "w = HammingWindow(n) y = Add(x, w)",
        "w = HammingWindow<alpha=0.6, beta=0.3, periodic=0>(n) y = Add(x, w)",
    ],
)
def test_normalizations_and_windows(nodes, tmp_path):
    text = f"g (float[N, 3] x) => (y) <float huge = {{1e30}}, int64 n = {{3}}> {{ {nodes} }}"
    compare_with_evaluator(save(text, tmp_path, 29), [np.float32([[0, 0, 0], [0, 3, -4]])])


def test_unpooling_to_the_first_shape(tmp_path):
    text = """g (float[N, 2, H, W] x) => (y) { s = Shape(x)
        p, i = MaxPool<kernel_shape=[2, 2], strides=[2, 2]>(x)
        y = MaxUnpool<kernel_shape=[2, 2], strides=[2, 2]>(p, i, s) }"""
    compare(save(text, tmp_path), [floats(2, 2, 5, 7)], [floats(1, 2, 4, 3)])


def test_sizes_of_one_name_may_differ(tmp_path):
    text = """g (float[batch, n, 2] past, float[batch, n, 2] x, float[batch, 1, 2] bias) => (y)
        { t = Concat<axis=1>(past, x) y = Add(t, bias) }"""
    compiled = compare(save(text, tmp_path), [floats(3, 4, 2), floats(3, 1, 2), floats(1, 1, 2)])
    inputs = [floats(3, 4, 2), floats(2, 1, 2), floats(1, 1, 2)]
    assert "the sizes do not fit" in refusal(tools.run_model, compiled, inputs)


@pytest.mark.parametrize("operands", ["s, e", "s, e, , k", "s, e, axes"])
def test_slices_by_lists_of_dynamic_length(operands, tmp_path):
    text = f"""g (float[N, 4, 3] x, int64[?] s, int64[?] e, int64[?] k) => (y)
        <int64[2] axes = {{2, 0}}> {{ y = Slice(x, {operands}) }}"""
    runs = [([1, 0], [3, -1], [1, 2])] + [([-2], [9], [1])] * ("axes" not in operands)
    compare(save(text, tmp_path), *([floats(5, 4, 3), *map(ints, run)] for run in runs))


@pytest.mark.parametrize("dtype", [np.float32, np.int8, np.int64, np.uint64])
def test_scattered_means_do_not_overflow(layers, dtype):
    top = (np.finfo if dtype == np.float32 else np.iinfo)(dtype).max
    inputs = [Given([2], dtype), ints([0, 0, 1]), Given([3], dtype)]
    path, _ = layers.save_node("ScatterElements", inputs, version=29, reduction="mean")
    found = layers.start(path).run([np.array([top, 2], dtype), np.array([top, top, 4], dtype)])
    assert_same(found, [np.array([top, 3], dtype)])
