"""Images that are too large for the cache: chains that run band by band, and rows in pieces."""

import re

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

from support import ort, runtime, tools
from support.goldens import assert_close


class Chain:
    def __init__(self, seed, shape):
        self.random = np.random.default_rng(seed)
        self.nodes, self.weights = [], []
        self.input = helper.make_tensor_value_info("x", TensorProto.FLOAT, shape)

    def add(self, op, *inputs, **attributes):
        self.nodes.append(helper.make_node(op, inputs, [f"t{len(self.nodes)}"], **attributes))
        return self.nodes[-1].output[0]

    def constant(self, *shape):
        values = self.random.standard_normal(shape, np.float32)
        self.weights.append(numpy_helper.from_array(values, f"w{len(self.weights)}"))
        return self.weights[-1].name

    def convolve(self, x, *filter_shape, **attributes):
        weights = self.constant(*filter_shape), self.constant(filter_shape[0])
        return self.add("Conv", x, *weights, **attributes)

    def compile(self, y, folder):
        output = helper.make_tensor_value_info(y, TensorProto.FLOAT, None)
        graph = helper.make_graph(self.nodes, "g", [self.input], [output], self.weights)
        model = helper.make_model(graph, ir_version=9, opset_imports=[helper.make_opsetid("", 18)])
        onnx.save(model, folder / "m.onnx")
        self.reference = ort.Session(folder / "m.onnx")
        return tools.compile_model(folder / "m.onnx", folder / "m.so", "--cpu", "native")

    def check(self, execution, shape):
        x = self.random.standard_normal(shape, np.float32)
        (expected,) = self.reference.run([x])
        assert_close(execution.run([x])[0], expected, 1e-5 * np.abs(expected).max(), 0, "y")


@pytest.fixture(scope="module")
def guarded(tmp_path_factory):
    return runtime.Runtime(tmp_path_factory.mktemp("runtime"), guard_pages=True)


@pytest.mark.parametrize(
    ("taps", "stride", "dilation", "above", "below"),
    [(3, 1, 1, 1, 1), (3, 2, 1, 0, 1), (5, 1, 3, 2, 9), (1, 2, 1, 0, 0), (2, 3, 1, 1, 0)],
)
def test_a_chain_of_large_images(taps, stride, dilation, above, below, guarded, tmp_path):
    shape = [1, 5, 101, 67]
    chain = Chain(0, shape)
    wide = chain.add("Relu", chain.convolve("x", 48, 5, 3, 3, pads=[1] * 4))
    # Its two readers need different rows.
    near = chain.convolve(wide, 48, 1, 5, 3, group=48, pads=[2, 1, 2, 1])
    near = chain.convolve(chain.add("Relu", near), 48, 48, 1, 1)
    y = chain.add("Add", chain.add("Mul", near, chain.constant(101, 1)), wide)
    window = {"strides": [stride, 1], "dilations": [dilation, 1], "pads": [above, 0, below, 0]}
    y = chain.convolve(y, 48, 1, taps, 3, group=48, **window)
    library = chain.compile(chain.convolve(y, 7, 48, 1, 1), tmp_path)
    profile = tools.tool("nn-run", library, "--profile")
    rows = re.findall(r"depthwise 5x3 to f32 \[1, (\d+),", profile)
    assert rows
    assert max(map(int, rows)) < 40
    chain.check(runtime.Execution(guarded, library), shape)


@pytest.mark.parametrize("widths", [[1100], [1, 47, 48, 49, 97, 1100]], ids=["fixed", "dynamic"])
@pytest.mark.parametrize(("stride", "dilation", "pads"), [(1, 1, 2), (3, 2, 7), (2, 1, 20)])
def test_long_rows(widths, stride, dilation, pads, guarded, tmp_path):
    height = 3 if len(widths) == 1 else 1
    chain = Chain(1, [2, 33, height, widths[0] if len(widths) == 1 else "width"])
    window = {"strides": [1, stride], "dilations": [1, dilation], "pads": [0, pads, 0, pads]}
    y = chain.add("Tanh", chain.add("Div", "x", chain.constant(1)))
    library = chain.compile(chain.convolve(y, 21, 33, 1, 5, **window), tmp_path)
    execution = runtime.Execution(guarded, library)
    for width in widths:
        chain.check(execution, [2, 33, height, width])
