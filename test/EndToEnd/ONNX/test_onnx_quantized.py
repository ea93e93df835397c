"""Models as ONNX Runtime's quantiser writes them, and the integer ops one by one."""

import re

import numpy as np
import onnx
import pytest
from onnx.helper import make_node
from onnxruntime import quantization
from onnxruntime.quantization import QuantFormat, QuantType

from ONNX.onnx_layers import MICROSOFT, Given, make_model, weights
from support import onnx_text, tools
from support.onnx_text import imported, run_reference

IMAGE = Given(["n", 3, "h", "w"])
SIZES = {"n": [1, 2], "h": [8, 11], "w": [12, 9]}


def save_network(folder, rng):
    nodes = [
        make_node("Conv", ["x", "w0", "b0"], ["c0"], pads=[1, 1, 1, 1]),
        make_node("Relu", ["c0"], ["r0"]),
        make_node("MaxPool", ["r0"], ["p0"], kernel_shape=[2, 2]),
        make_node("Conv", ["p0", "w1", "b0"], ["c1"], pads=[1, 1, 1, 1], group=8),
        make_node("Add", ["c1", "p0"], ["sum"]),
        make_node("GlobalAveragePool", ["sum"], ["mean"]),
        make_node("Flatten", ["mean"], ["row"]),
        make_node("Gemm", ["row", "w2", "b2"], ["hidden"], transB=1),
        make_node("MatMul", ["hidden", "w3"], ["y"]),
    ]
    shapes = {
        "w0": (8, 3, 3, 3),
        "b0": (8,),
        "w1": (8, 1, 3, 3),
        "w2": (6, 8),
        "b2": (6,),
        "w3": (6, 5),
    }
    constants = {name: weights(rng, *shape) / 2 for name, shape in shapes.items()}
    model = make_model(nodes, {"x": IMAGE}, constants, ["y"], 13)
    onnx.save(onnx.shape_inference.infer_shapes(model), folder / "float.onnx")
    return folder / "float.onnx"


class Calibration(quantization.CalibrationDataReader):
    def __init__(self, rng):
        self.feeds = iter([{"x": IMAGE.draw(rng, {"n": 2, "h": 9, "w": 9})} for _ in range(8)])

    def get_next(self):
        return next(self.feeds, None)


def find_products(path):
    """The types of each product's two factors, after simplification."""
    graph = path.with_suffix(".mlir")
    imported(path, "-o", graph)
    text = tools.tool("nn-opt", "--nn-simplify", graph)
    lines = re.findall(r"nn\.(?:conv2d|depthwise_conv2d|matmul) .*", text)
    return [re.findall(r"tensor<(?:[\d?]+x)*(!?\w+)", line)[:2] for line in lines]


@pytest.mark.parametrize(
    ("form", "activations", "stored", "per_channel"),
    [
        (QuantFormat.QDQ, QuantType.QInt8, QuantType.QInt8, True),
        (QuantFormat.QDQ, QuantType.QUInt8, QuantType.QUInt8, False),
        (QuantFormat.QOperator, QuantType.QUInt8, QuantType.QUInt8, True),
        (QuantFormat.QOperator, QuantType.QInt8, QuantType.QInt8, False),
    ],
)
def test_static_quantization(layers, form, activations, stored, per_channel):
    path = layers.folder / "model.onnx"
    quantization.quantize_static(
        save_network(layers.folder, layers.rng),
        path,
        Calibration(layers.rng),
        form,
        per_channel=per_channel,
        activation_type=activations,
        weight_type=stored,
    )
    products = find_products(path)
    assert len(products) == 4
    assert all(factor.startswith("!") for factors in products for factor in factors)
    tensors = {each.name: each for each in onnx.load(path).graph.initializer}
    step = float(onnx.numpy_helper.to_array(tensors["y_scale"]))
    may_saturate = (form, activations) == (QuantFormat.QOperator, QuantType.QUInt8)
    layers.compare(path, {"x": IMAGE}, SIZES, 1.01 * step, avoids_saturation=may_saturate)


@pytest.mark.parametrize("stored", [QuantType.QInt8, QuantType.QUInt8])
def test_dynamic_quantization(layers, stored):
    path = layers.folder / "model.onnx"
    quantization.quantize_dynamic(
        save_network(layers.folder, layers.rng),
        path,
        weight_type=stored,
    )
    products = find_products(path)
    assert [lhs for lhs, _ in products] == ["i16"] * 4
    assert [rhs for _, rhs in products[2:]] == ["i8"] * 2
    feeds = [IMAGE.draw(layers.rng, {"n": 2, "h": 8, "w": 11})]
    (expected,) = run_reference(path, feeds, avoids_saturation=True)
    (found,) = layers.start(path).run(feeds)
    # A tie in an earlier layer may fall the other way, and move the result by a step.
    np.testing.assert_allclose(found, expected, atol=np.ptp(expected) / 255)


BYTES = Given(["n", 4, "h", "w"], np.uint8, 0, 255)
FIRST, SECOND = [np.float32(0.03), np.uint8(120)], [np.float32(0.02), np.uint8(7)]
RESULT = [np.float32(0.05), np.uint8(100)]
UNIT_RESULT = [np.float32(1 / 256), np.uint8(0)]


@pytest.mark.parametrize(
    ("op", "inputs", "attributes"),
    [
        ("QLinearMul", [BYTES, *FIRST, BYTES, *SECOND, *RESULT], {}),
        ("QLinearSigmoid", [BYTES, *FIRST, *UNIT_RESULT], {}),
        ("QLinearLeakyRelu", [BYTES, *FIRST, *RESULT], {"alpha": 0.2}),
        ("QLinearSoftmax", [BYTES, *FIRST, *UNIT_RESULT], {"axis": 1, "opset": 13}),
        ("QLinearConcat", [*RESULT, BYTES, *FIRST, BYTES, *SECOND], {"axis": 1}),
        (
            "QLinearWhere",
            [Given(["h", "w"], np.bool_, 0), BYTES, *FIRST, BYTES, *SECOND, *RESULT],
            {},
        ),
        (
            "QLinearAveragePool",
            [BYTES, *FIRST, *RESULT],
            {"kernel_shape": [3, 2], "channels_last": 1},
        ),
    ],
)
def test_quantized_op(layers, op, inputs, attributes):
    layers.node(op, inputs, SIZES, atol=1, domain=MICROSOFT, **attributes)


def draw_bytes(rng, *shape):
    return rng.integers(0, 256, shape).astype(np.uint8)


def test_integer_product_with_a_zero_point_for_each_column(layers):
    inputs = [Given(["n", "h", 9], np.uint8, 0, 255), draw_bytes(layers.rng, 9, 5)]
    inputs += [Given([], np.uint8, 0, 255), draw_bytes(layers.rng, 5)]
    layers.node("MatMulInteger", inputs, SIZES, atol=0)


def test_fused_dynamic_products(layers):
    rng = layers.rng
    stored, zero, bias = draw_bytes(rng, 9, 5), draw_bytes(rng, 5), weights(rng, 5)
    scale = np.abs(weights(rng, 5)) / 100
    layers.node(
        "DynamicQuantizeMatMul",
        [Given(["n", "h", 9]), stored, scale, zero, bias],
        SIZES,
        domain=MICROSOFT,
    )
    inputs = [Given(["h", 9], np.uint8, 0, 255), stored, FIRST[0], scale, FIRST[1], zero, bias]
    layers.node("MatMulIntegerToFloat", inputs, SIZES, domain=MICROSOFT)


def test_dynamically_quantized_lstm(layers):
    rng = layers.rng
    encoding = [np.float32([0.004, 0.005]), np.uint8([120, 131])]
    inputs = [
        Given(["h", 1, 6]),
        draw_bytes(rng, 2, 6, 20),
        draw_bytes(rng, 2, 5, 20),
        weights(rng, 2, 40),
    ]
    options = {"hidden_size": 5, "direction": "bidirectional", "domain": MICROSOFT, "outputs": 3}
    # A tie in the state's rounding moves a gate by a step of it times a weight.
    layers.node("DynamicQuantizeLSTM", inputs + [None] * 4 + encoding * 2, SIZES, 2e-3, **options)


def test_requantizing_breaks_ties_as_dividing_does(tmp_path):
    """The scales are as 25 to 32, so every sixteenth value lies a rounding error from a tie."""
    model = """g (int8[256] x) => (int8[256] y)
        <float old = {0.029475294053554535}, float new = {0.03772837668657303}, int8 zero = {0}> {
        real = DequantizeLinear(x, old, zero)
        y = QuantizeLinear(real, new, zero) }"""
    onnx_text.compare(onnx_text.save(model, tmp_path), [np.arange(-128, 128, dtype=np.int8)])
