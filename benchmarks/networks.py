"""Well-known architectures with seeded weights, which time as the trained ones do."""

from pathlib import Path

import numpy as np
import onnx
from onnx import helper, numpy_helper

from support import Array
from support.tflite_writer import Model, Tensor, schema


class Weights:
    """With a `period`, each tensor repeats that many numbers."""

    def __init__(self, period: int | None) -> None:
        self.period = period
        self.generator = np.random.default_rng(0)

    def normal(self, shape: list[int], deviation: float) -> Array:
        numbers = self.generator.standard_normal(self.period or shape, np.float32)
        return np.resize(numbers, shape) * np.float32(deviation)


def write_mobilenet_v2(path: Path, period: int | None = None) -> None:
    weights, model = Weights(period), Model()
    graph = model.add_graph()

    def convolve(x: Tensor, shape: list[int], stride: int = 1, is_linear: bool = False) -> Tensor:
        is_depthwise = shape[0] == 1
        options = schema.DepthwiseConv2DOptionsT() if is_depthwise else schema.Conv2DOptionsT()
        options.strideH = options.strideW = stride
        options.depthMultiplier = 1
        options.fusedActivationFunction = 0 if is_linear else schema.ActivationFunctionType.RELU6
        terms = shape[1] * shape[2] * (1 if is_depthwise else shape[3])
        channels = shape[3 if is_depthwise else 0]
        filters = weights.normal(shape, ((1 if is_linear else 2) / terms) ** 0.5)
        size = -(-x.table.shape[1] // stride)
        op = "DEPTHWISE_CONV_2D" if is_depthwise else "CONV_2D"
        result = graph.tensor([1, size, size, channels])
        return graph.op(op, [x, filters, weights.normal([channels], 0.1)], options, result)

    x, channels = convolve(graph.input([1, 224, 224, 3]), [32, 3, 3, 3], 2), 32
    stages = [(1, 16, 1, 1), (6, 24, 2, 2), (6, 32, 3, 2), (6, 64, 4, 2), (6, 96, 3, 1)]
    for expansion, outputs, blocks, stride in [*stages, (6, 160, 3, 2), (6, 320, 1, 1)]:
        for block in range(blocks):
            hidden = channels * expansion
            y = convolve(x, [hidden, 1, 1, channels]) if expansion > 1 else x
            y = convolve(y, [1, 3, 3, hidden], 1 if block else stride)
            y = convolve(y, [outputs, 1, 1, hidden], is_linear=True)
            x = (
                graph.op("ADD", [x, y], schema.AddOptionsT(), graph.tensor(y.table.shape))
                if block
                else y
            )
            channels = outputs
    x = convolve(x, [1280, 1, 1, channels])
    x = graph.op(
        "MEAN", [x, np.array([1, 2], np.int32)], schema.ReducerOptionsT(), graph.tensor([1, 1280])
    )
    dense = (x, weights.normal([1000, 1280], 0.03), weights.normal([1000], 0.1))
    graph.output(
        graph.op("FULLY_CONNECTED", dense, schema.FullyConnectedOptionsT(), graph.tensor([1, 1000]))
    )
    model.save(path)


def write_resnet50(path: Path, period: int | None = None) -> None:
    """Version 1.5, with its batch normalisations folded, as PyTorch exports it."""
    weights = Weights(period)
    nodes: list[onnx.NodeProto] = []
    constants: list[onnx.TensorProto] = []

    def add(op: str, *inputs: str | Array, **attributes: int | list[int]) -> str:
        names = []
        for each in inputs:
            if not isinstance(each, str):
                constants.append(numpy_helper.from_array(each, f"weights{len(constants)}"))
            names.append(each if isinstance(each, str) else constants[-1].name)
        nodes.append(helper.make_node(op, names, [f"{op}{len(nodes)}"]))
        nodes[-1].attribute.extend(helper.make_attribute(*pair) for pair in attributes.items())
        return str(nodes[-1].output[0])

    def convolve(x: str, inputs: int, outputs: int, size: int = 1, stride: int = 1) -> str:
        filters = weights.normal([outputs, inputs, size, size], (inputs * size * size) ** -0.5)
        bias = weights.normal([outputs], 0.1)
        return add("Conv", x, filters, bias, strides=[stride] * 2, pads=[size // 2] * 4)

    x = add("Relu", convolve("image", 3, 64, 7, 2))
    x, channels = add("MaxPool", x, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4), 64
    for width, blocks in (64, 3), (128, 4), (256, 6), (512, 3):
        for block in range(blocks):
            stride = 2 if block == 0 and width > 64 else 1
            y = add("Relu", convolve(x, channels, width))
            y = convolve(add("Relu", convolve(y, width, width, 3, stride)), width, 4 * width)
            skip = x if block else convolve(x, channels, 4 * width, stride=stride)
            x, channels = add("Relu", add("Add", y, skip)), 4 * width
    x = add("Flatten", add("GlobalAveragePool", x))
    x = add("Gemm", x, weights.normal([1000, 2048], 0.02), weights.normal([1000], 0.1), transB=1)

    image = helper.make_tensor_value_info("image", onnx.TensorProto.FLOAT, [1, 3, 224, 224])
    logits = helper.make_tensor_value_info(x, onnx.TensorProto.FLOAT, [1, 1000])
    graph = helper.make_graph(nodes, "resnet50", [image], [logits], constants)
    onnx.save(
        helper.make_model(graph, ir_version=9, opset_imports=[helper.make_opsetid("", 17)]), path
    )
