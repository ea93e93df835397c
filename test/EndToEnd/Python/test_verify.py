"""Faults are planted in the middle of real models, and `verify` must name their nodes."""

import json

import numpy as np
import onnx
import pytest
from ai_edge_litert import schema_py_generated as schema

from support import onnx_text, tools

# The model, the kind of node, and what happens to the middle one of those.
ONNX_FAULTS = [
    ("ultraface_rfb320", "Conv", "one weight"),
    ("ultraface_rfb320", "Relu", "Abs"),
    ("yunet_dynamic", "Conv", "one weight"),
    ("vittrack", "Erf", "Tanh"),
    ("vittrack", "MatMul", "one weight"),
    ("ultraface_slim_qdq", "Conv", "no bias"),
]
TFLITE_FAULTS = [
    ("resnet8_f32", "ADD", "no activation"),
    ("resnet8_f32", "CONV_2D", "one weight"),
    ("kws_dscnn_int8", "DEPTHWISE_CONV_2D", "one weight"),
    ("vww_mobilenet_int8", "CONV_2D", "no bias"),
]


def middle(nodes):
    return nodes[len(nodes) // 2]


def spoil(weights):
    """The largest changes its sign."""
    weights.flat[np.abs(weights).argmax()] *= -1
    return weights


def plant_in_onnx(source, kind, fault, path):
    model = onnx.load(source)
    weights = {each.name: each for each in model.graph.initializer}
    nodes = [node for node in model.graph.node if node.op_type == kind]
    if fault == "one weight":
        node = middle([node for node in nodes if node.input[1] in weights])
        tensor = weights[node.input[1]]
        tensor.raw_data = spoil(onnx.numpy_helper.to_array(tensor).copy()).tobytes()
        tensor.ClearField("float_data")
    elif fault == "no bias":
        (node := middle(nodes)).input.pop()
    else:
        (node := middle(nodes)).op_type = fault
    onnx.save(model, path)
    return node.name or f"{node.op_type} -> {node.output[0]}"


def plant_in_tflite(source, kind, fault, path):
    data = bytearray(source.read_bytes())
    model = schema.Model.GetRootAs(data)
    graph, code = model.Subgraphs(0), getattr(schema.BuiltinOperator, kind)
    ops = map(graph.Operators, range(graph.OperatorsLength()))
    op = middle(
        [op for op in ops if model.OperatorCodes(op.OpcodeIndex()).DeprecatedBuiltinCode() == code]
    )
    if fault == "no activation":
        options = op.BuiltinOptions()
        data[options.Pos + options.Offset(4)] = schema.ActivationFunctionType.NONE
    else:
        tensor = graph.Tensors(op.Inputs(2 if fault == "no bias" else 1))
        stored = model.Buffers(tensor.Buffer()).DataAsNumpy()
        if fault == "no bias":
            stored[:] = 0
        else:
            spoil(stored.view("f4" if tensor.Type() == schema.TensorType.FLOAT32 else "i1"))
    path.write_bytes(data)
    return graph.Tensors(op.Outputs(0)).Name().decode()


@pytest.mark.long(unless=lambda name, kind: (name, kind) == ("kws_dscnn_int8", "DEPTHWISE_CONV_2D"))
@pytest.mark.parametrize(("name", "kind", "fault"), ONNX_FAULTS + TFLITE_FAULTS)
def test_a_planted_fault_is_found(nn, golden, tmp_path, name, kind, fault):
    source = golden(name)
    plant = plant_in_onnx if source.path.suffix == ".onnx" else plant_in_tflite
    node = plant(source.path, kind, fault, faulty := tmp_path / "faulty")
    assert nn.verify(source.path, *source.inputs)
    result = nn.verify(faulty, *source.inputs, against=source.path)
    assert not result
    assert result.first_wrong.node == node
    assert len(result.nodes) > 2
    assert str(result).splitlines()[-1].startswith(f"node {node!r} is the first that differs")


def test_a_device_is_held_against_the_cpu(nn, golden):
    source = golden("resnet8_f32")
    plan = tools.tool(
        "nn-compile", source.path, "-o", "/dev/null", *tools.SPLIT, "--explain-format=json"
    )
    step = middle([step for step in json.loads(plan)["steps"] if step["device"] == "npu"])
    right = nn.verify(source.path, *source.inputs, devices=tools.SIM_CONV)
    assert right
    faults = [f"corrupt@{step['index']}"]
    result = nn.verify(source.path, *source.inputs, devices=tools.SIM_CONV, faults=faults)
    assert result.reference == "the CPU in float32"
    names = [node.node for node in right.nodes]
    assert result.first_wrong.node == min((op["node"] for op in step["ops"]), key=names.index)


def test_special_values_and_weights_beside_the_model(nn, tmp_path):
    text = "g (float[300] x) => (float[300] y) { scaled = Mul(x, w) y = Log(scaled) }"
    x = onnx_text.floats(300)
    for name, weights in ("right", np.ones(300, "f4")), ("wrong", np.where(x == x.min(), 0, 1)):
        (folder := tmp_path / name).mkdir()
        path = onnx_text.write(text, folder, w=weights.astype("f4"))
        onnx.save(onnx.load(path), path, save_as_external_data=True)
    right = tmp_path / "right/model.onnx"
    assert [node.tensor for node in nn.verify(right, {"x": x}).nodes] == ["scaled", "y"]
    assert nn.verify(right, x)
    wrong = nn.verify(path, x, against=right, tolerance=10).first_wrong
    assert (wrong.tensor, wrong.error) == ("y", np.inf)
