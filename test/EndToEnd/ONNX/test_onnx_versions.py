"""Nothing in a file is ignored: what the importer does not know is refused by name."""

import onnx
import pytest
from onnx import TensorProto, helper

from ONNX import onnx_node_cases as cases
from support.onnx_text import imported, parse, refusal, save

RELU = "g (float[2] x) => (float[2] y) <float[2] w = {1, 2}> { [r] y = PRelu(x, w) }"
# Field 99, with the integer 1.
NEW_FIELD = bytes([0x98, 0x06, 0x01])


def test_each_op_refuses_an_unknown_attribute(tmp_path):
    for case in cases.one_for_each_op():
        (op,) = case.ops
        model = onnx.load(case.path)
        model.graph.node[0].attribute.append(helper.make_attribute("novelty", 1))
        assert f"{op}: the attribute 'novelty' is not" in refusal(imported, save(model, tmp_path))


@pytest.mark.parametrize(
    ("nodes", "words"),
    [
        ("y = Elu<alpha=1.0, alpha=2.0>(x)", "the attribute 'alpha'"),
        ("y = Clip<min=0.0>(x, one)", "the attribute 'min'"),
        ("y = HammingWindow<alpha=0.5>(n)", "the attribute 'alpha'"),
        ("y = com.microsoft.MatMulNBits<K=2, N=1, block_size=16>(x, b, one, , n)", "input 4, 'n',"),
        ("y = local.F<gain=2.0>(x)", "the function 'F' has no attribute 'gain'"),
    ],
)
def test_what_a_builder_does_not_read(nodes, words, tmp_path):
    text = f"""g (float[2] x, uint8[1, 1, 8] b) => (y) <float one = {{1}}, int64 n = {{4}}>
        {{ {nodes} }}
        <domain: "local", opset_import: ["" : 18]> F (x) => (y) {{ y = Neg(x) }}"""
    assert words in refusal(imported, save(text, tmp_path))


def test_notes_are_no_reason_to_refuse(tmp_path):
    model = parse(RELU)
    node, graph = model.graph.node[0], model.graph
    node.attribute.append(helper.make_attribute("__origin", "a tool", doc_string="why"))
    for message in model, graph, node, graph.input[0], graph.initializer[0]:
        message.doc_string = "about"
        message.metadata_props.add(key="k", value="v")
    model.producer_name = model.producer_version = model.domain = "p"
    model.model_version = 7
    model.training_info.add()
    model.configuration.add(name="two", num_devices=2)
    node.device_configurations.add(configuration_id="two")
    graph.quantization_annotation.add(tensor_name="x")
    graph.input[0].type.denotation = graph.input[0].type.tensor_type.shape.dim[0].denotation = "D"
    model.opset_import.add(domain="ai.onnx.ml", version=99)
    assert "nn.prelu" in imported(save(model, tmp_path))


@pytest.mark.parametrize(
    ("domain", "op", "newest"),
    [
        ("", "Relu", onnx.defs.onnx_opset_version()),
        ("ai.onnx.ml", "Binarizer", onnx.defs.onnx_ml_opset_version()),
        ("com.microsoft", "Gelu", 1),
    ],
)
def test_opsets(domain, op, newest, tmp_path):
    model = parse(f"g (float[2] x) => (y) {{ y = {op}(x) }}")
    model.graph.node[0].domain = domain
    opset = model.opset_import.add(domain=domain, version=newest)
    imported(save(model, tmp_path))
    opset.version += 1
    assert f"{op} is of opset {newest + 1}" in refusal(imported, save(model, tmp_path))


def test_the_opset_of_a_function(tmp_path):
    text = """g (float[2] x) => (y) { y = local.F(x) }
        <domain: "local", opset_import: ["" : 99]> F (x) => (y) { y = Neg(x) }"""
    assert "Neg is of opset 99" in refusal(imported, save(text, tmp_path))


def test_ir_versions(tmp_path):
    model = parse(RELU)
    model.ir_version = onnx.IR_VERSION
    imported(save(model, tmp_path))
    model.ir_version += 1
    assert f"IR version {model.ir_version}" in refusal(imported, save(model, tmp_path))


@pytest.mark.parametrize(
    ("find", "words"),
    [
        (lambda model: model, "the model"),
        (lambda model: model.opset_import[0], "an opset"),
        (lambda model: model.graph, "a graph"),
        (lambda model: model.graph.node[0], "the PRelu node 'r'"),
        (lambda model: model.graph.node[0].attribute.add(name="a"), "the attribute 'a'"),
        (lambda model: model.graph.node[0].attribute.add(name="a").g.node.add(), "node ''"),
        (lambda model: model.graph.initializer[0], "the constant 'w'"),
        (lambda model: model.graph.input[0].type.tensor_type, "the input or output 'x'"),
        (lambda model: model.functions.add(name="F"), "the function 'F'"),
    ],
)
def test_unknown_fields(find, words, tmp_path):
    model = parse(RELU)
    find(model).MergeFromString(NEW_FIELD)
    assert f"{words} has the unknown field 99" in refusal(imported, save(model, tmp_path))


def test_the_field_that_the_importer_keeps_for_itself(tmp_path):
    model = parse(RELU)
    model.graph.node[0].MergeFromString(bytes([0x80, 0xF1, 0x04, 0x01]))
    assert "unknown field 10000" in refusal(imported, save(model, tmp_path))


def test_unknown_storage(tmp_path):
    model = parse(RELU)
    tensor = model.graph.initializer[0]
    tensor.data_location = TensorProto.EXTERNAL
    tensor.external_data.add(key="compression", value="zstd")
    assert "unknown key 'compression'" in refusal(imported, save(model, tmp_path))
    tensor.segment.end = 1
    assert "stored in segments" in refusal(imported, save(model, tmp_path))
