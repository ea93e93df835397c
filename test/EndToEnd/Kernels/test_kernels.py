"""The CPU kernels where small random cases do not reach: large shapes, and extreme numbers."""

import numpy as np
import pytest

from support import litert, tools
from support.goldens import assert_close
from support.tflite_writer import Model, Quantization, schema
from TFLite.op_cases.cases import Cases, ints


@pytest.fixture(params=["native", "x86-64"])
def run(request, tmp_path):
    def compile_and_run(model, inputs):
        path = model.save(tmp_path / "model.tflite")
        library = tools.compile_model(path, tmp_path / "model.so", "--cpu", request.param)
        return tools.run_model(library, inputs, "--threads", 2).outputs

    return compile_and_run


def test_large_and_wide_shapes(run, tmp_path):
    c = Cases("CONV_2D", 0, tmp_path / "model.tflite")

    def convolve(op, options, image, kernel, dilation=1):
        channels = kernel[0] if op == "CONV_2D" else kernel[3]
        options = options(strideW=1, strideH=1, dilationWFactor=dilation, dilationHFactor=dilation)
        c.add([c.input(image), c.values(kernel), c.values([channels])], options, op=op)

    for image, kernel, dilation in [
        ([2, 7, 7, 96], [150, 3, 3, 96], 1),  # Weights too large to stay in cache.
        ([1, 13, 11, 300], [203, 1, 1, 300], 1),
        ([1, 2, 90, 3], [9, 1, 64, 3], 1),  # Padding too wide to skip.
        ([1, 9, 33, 5], [17, 3, 3, 5], 12),  # Taps that miss the image.
    ]:
        convolve("CONV_2D", schema.Conv2DOptionsT, image, kernel, dilation)
        depthwise = [1, *kernel[1:]]
        convolve("DEPTHWISE_CONV_2D", schema.DepthwiseConv2DOptionsT, image, depthwise, dilation)
    convolve("DEPTHWISE_CONV_2D", schema.DepthwiseConv2DOptionsT, [1, 12, 30, 10], [1, 11, 11, 10])
    c.add([c.input([3, 101, 20]), c.input([3, 20, 50])], op="BATCH_MATMUL")
    c.add([c.input([3, 20011]), c.input([3, 1])], op="MUL")
    c.add([c.input([5, 3001])], schema.SoftmaxOptionsT(beta=1.0), op="SOFTMAX")
    for axes in [0], [1], [2], [0, 2], [0, 1, 2]:
        c.add([c.input([40, 33, 70]), ints(axes)], op="REDUCE_MAX")

    actual = run(c.model, c.inputs)
    expected = litert.expected_outputs(c.path, c.inputs)
    for ours, theirs, what in zip(actual, expected, c.descriptions, strict=True):
        assert_close(ours, theirs, 5e-5 * np.abs(theirs).max(), 1e-4, what)


@pytest.mark.parametrize(("dtype", "depth"), [(np.uint8, 64), (np.int8, 63), (np.int16, 3000)])
def test_integer_sums_are_exact(run, dtype, depth):
    """The greatest products, which saturate 16-bit sums and overflow 32-bit ones, then cancel."""
    limits = np.iinfo(dtype)
    zero_point = 0 if dtype is np.int16 else limits.min
    x = np.full([7, 2 * depth + 1], limits.max, dtype)
    x[:, -1] = zero_point + np.arange(7)
    weights = np.repeat(
        np.int8([[127, -127, 1], [-127, 127, 2], [127, 127, 0]]), [depth, depth, 1], 1
    )

    model = Model()
    graph = model.add_graph()
    stored = Quantization([1.0], [zero_point])
    operands = [
        graph.input(x.shape, dtype, quantization=stored),
        graph.constant(weights, quantization=Quantization([1.0], [0])),
    ]
    result = graph.tensor(dtype=dtype, quantization=stored)
    graph.output(graph.op("FULLY_CONNECTED", operands, result=result))

    sums = (x.astype(np.int64) - zero_point) @ weights.T.astype(np.int64)
    expected = np.clip(sums + zero_point, limits.min, limits.max).astype(dtype)
    assert_close(run(model, [x])[0], expected, 0, 0, "the sums")


SPECIAL = np.float32(
    [0, -0.0, 1e-40, 1e-30, 0.5, 1, 1.5, 2, 2.5, 3, 30, 100, 1e5, 2**23 + 1, np.inf]
)
SPECIAL = np.concatenate([SPECIAL, -SPECIAL, np.float32([np.nan])])
FUNCTIONS = {
    "CEIL": np.ceil,
    "COS": np.cos,
    "EXP": np.exp,
    "FLOOR": np.floor,
    "LOG": np.log,
    "LOGISTIC": lambda x: 1 / (1 + np.exp(-x)),
    "RELU6": lambda x: np.clip(x, 0, 6),
    "ROUND": np.rint,
    "RSQRT": lambda x: 1 / np.sqrt(x),
    "SIN": np.sin,
    "SQRT": np.sqrt,
    "TANH": np.tanh,
}


def test_math_on_special_values(run):
    model = Model()
    graph = model.add_graph()
    row, column = graph.input(SPECIAL.shape), graph.input([SPECIAL.size, 1])
    graph.output(*(graph.op(op, [row]) for op in FUNCTIONS), graph.op("POW", [row, column]))

    x = SPECIAL.astype(np.float64)
    with np.errstate(all="ignore"):
        expected = {op: function(x) for op, function in FUNCTIONS.items()}
        expected["POW"] = np.power(x, x[:, None])
        actual = run(model, [SPECIAL, SPECIAL[:, None]])
        for ours, (op, theirs) in zip(actual, expected.items(), strict=True):
            # Near zero, sine and cosine are accurate in absolute terms, and denormals may be lost.
            atol = 2e-7 if op in ("SIN", "COS") else 2e-38
            assert_close(ours, theirs.astype(np.float32), atol, 2e-5, op)
