"""What the simplifier recognises, and that it changes no result of ONNX Runtime's."""

import collections
import re

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper

from support import onnx_text, tools
from support.goldens import assert_close
from support.onnx_text import floats


def check(path, inputs):
    """Returns how many of each op are left."""
    outputs = tools.run_model(path, inputs).outputs
    for actual, wanted in zip(outputs, onnx_text.run_reference(path, inputs), strict=True):
        assert_close(actual, wanted, 5e-6 * np.abs(wanted).max(), 1e-4, path.name)
    tools.tool("nn-translate", "--import-onnx", path, "-o", path.with_suffix(".mlir"))
    text = tools.tool("nn-opt", "--nn-simplify", path.with_suffix(".mlir"))
    return collections.Counter(re.findall(r"= nn\.(?!constant|reshape)(\w+)", text))


CONSTANTS = """<float half = {0.5}, float one = {1}, float two = {2}, float three = {3},
    float root2 = {1.4142135}, float a = {0.044715}, float c = {0.7978846}, float tiny = {1e-5},
    int64[1] last = {-1}, int64[1] first = {0}, float[4] w = {1, -2, 3, 0.5}>"""
GATE = "u = Div(x, root2) e = Erf(u) g = Add(e, one) "
CUBIC = "p = Pow(x, three) q = Mul(a, p) s = Add(x, q) u = Mul(s, c) t = Tanh(u) g = Add(one, t) "
SPREAD = "m = ReduceMean(x, last) d = Sub(x, m) p = Pow(d, two) v = ReduceMean(p, last) "
SPREAD += "e = Add(v, tiny) r = Sqrt(e) "
SCORES = "k = Transpose<perm = [0, 2, 1]>(x) p = MatMul(x, k) s = Div(p, three) "


@pytest.mark.parametrize(
    ("body", "fused"),
    [
        (GATE + "h = Mul(x, g) y = Mul(h, half)", {"gelu": 1}),
        (GATE + "h = Mul(half, x) y = Mul(g, h)", {"gelu": 1}),
        (CUBIC + "h = Mul(half, g) y = Mul(x, h)", {"gelu": 1}),
        (SPREAD + "n = Div(d, r) s = Mul(n, w) y = Add(s, w)", {"layer_norm": 1}),
        (SPREAD + "i = Reciprocal(r) y = Mul(i, d)", {"layer_norm": 1}),
        (SCORES + "m = Softmax(s) y = MatMul(m, x)", {"attention": 1}),
        (SCORES + "t = Add(w, s) m = Softmax(t) y = MatMul(m, x)", {"attention": 1}),
        # These only look like one.
        (GATE + "h = Mul(x, g) y = Mul(h, two)", None),
        (GATE.replace("root2", "two") + "h = Mul(x, g) y = Mul(h, half)", None),
        (SPREAD.replace("p, last", "p, first") + "y = Div(d, r)", None),
        (SCORES + "m = Softmax<axis = 1>(s) y = MatMul(m, x)", None),
    ],
)
def test_written_out_ops(body, fused, tmp_path):
    text = f"g (float[N, 4, 4] x) => (float[N, 4, 4] y) {CONSTANTS} {{ {body} }}"
    ops = check(onnx_text.save(text, tmp_path), [floats(3, 4, 4)])
    if fused:
        assert ops == fused
    else:
        assert not {"gelu", "layer_norm", "attention"} & set(ops)


@pytest.mark.parametrize(
    ("op", "group", "kernel"), [("Conv", 1, 4), ("Conv", 4, 1), ("ConvTranspose", 1, 4)]
)
@pytest.mark.parametrize("image", [[6, 5], [7]], ids=str)
def test_a_batch_normalisation_and_an_activation_fold(op, group, kernel, image, tmp_path):
    nodes = [
        helper.make_node(op, ["x", "w"], ["c"], group=group),
        helper.make_node("BatchNormalization", ["c", "scale", "b", "b", "variance"], ["n"]),
        helper.make_node("Relu", ["n"], ["y"]),
    ]
    weights = {
        "w": floats(4, kernel, *[3] * len(image)),
        "b": floats(4),
        "scale": floats(4) - 1,
        "variance": floats(4) ** 2,
    }
    ops = check(save_graph(nodes, weights, [2, 4, *image], tmp_path), [floats(2, 4, *image)])
    assert ops.pop("transpose") == 2
    assert ops.total() == 1


def save_graph(nodes, constants, shape, folder):
    ports = [
        helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, own)
        for name, own in (("x", shape), ("y", None))
    ]
    tensors = [numpy_helper.from_array(values, name) for name, values in constants.items()]
    graph = helper.make_graph(nodes, "g", ports[:1], ports[1:], tensors)
    return onnx_text.save(
        helper.make_model(graph, ir_version=10, opset_imports=[helper.make_opsetid("", 18)]), folder
    )


def test_chains_of_transposes_and_reshapes(seed, tmp_path):
    """Each link keeps the number of elements, and its place in the result shows in their values."""
    random = np.random.default_rng(seed)
    nodes, constants, ends = [], {"flat": np.array([-1])}, []

    def add(op, *inputs, **attributes):
        names = []
        for each in inputs:
            if not isinstance(each, str):
                constants[f"c{len(constants)}"] = each
            names.append(each if isinstance(each, str) else f"c{len(constants) - 1}")
        nodes.append(helper.make_node(op, names, [f"t{len(nodes)}"], **attributes))
        return nodes[-1].output[0]

    for _ in range(40):
        x, shape = "x", [1, 4, 3, 6]
        for step in random.integers(4, size=8):
            if step <= 1:
                order = random.permutation(len(shape))
                x, shape = add("Transpose", x, perm=order.tolist()), [shape[axis] for axis in order]
            elif step == 2:
                shape = [1] * random.integers(2, 6)
                for prime in 2, 2, 2, 3, 3:
                    shape[random.integers(len(shape))] *= prime
                x = add("Reshape", x, np.array(shape))
            else:
                other = [size if random.integers(2) else 1 for size in shape[random.integers(2) :]]
                x = add(
                    "LogSoftmax",
                    add("Add", x, floats(*other)),
                    axis=int(random.integers(len(shape))),
                )
        ends.append(add("Reshape", x, "flat"))
    nodes.append(helper.make_node("Concat", ends, ["y"], axis=0))
    check(save_graph(nodes, constants, [1, 4, 3, 6], tmp_path), [floats(1, 4, 3, 6)])
