"""Signatures, and weights that lie outside the FlatBuffer."""

import numpy as np
import pytest
from ai_edge_litert.interpreter import Interpreter

from support import tools
from support.tflite_writer import Model, Quantization, schema

X = np.array([1, 2, 3, 4], np.float32)
Y = np.array([8, 6, 4, 2], np.float32)


@pytest.fixture(scope="module")
def signed(tmp_path_factory):
    """The first signature is not subgraph 0, and lists its inputs in another order."""
    model = Model()
    model.table.signatureDefs = []
    for key, op in ("sum", "ADD"), ("difference", "SUB"):
        graph = model.add_graph(key)
        x, y = graph.input([4], name=f"{key}:0"), graph.input([4], name=f"{key}:1")
        result = graph.op(op, [x, y])
        graph.output(result)
        inputs = [schema.TensorMapT("right", y.index), schema.TensorMapT("left", x.index)]
        outputs = [schema.TensorMapT(key, result.index)]
        model.table.signatureDefs.insert(0, schema.SignatureDefT(inputs, outputs, key, graph.index))
    return model.save(tmp_path_factory.mktemp("signed") / "model.tflite")


@pytest.mark.parametrize(("flags", "key"), [([], "difference"), (["--signature", "sum"], "sum")])
def test_signatures(signed, flags, key):
    expected = Interpreter(str(signed)).get_signature_runner(key)(left=X, right=Y)
    run = tools.run_model(signed, [X, Y], *flags)
    assert [port["signature_name"] for port in run.report["inputs"]] == ["left", "right"]
    assert [port["signature_name"] for port in run.report["outputs"]] == [key]
    np.testing.assert_array_equal(run.outputs[0], expected[key])


def test_the_summary_gives_scales_and_zero_points(tmp_path):
    model = Model()
    graph = model.add_graph()
    x = graph.input([2], np.uint8, "pixels", Quantization([0.0125], [7]))
    graph.output(graph.op("DEQUANTIZE", [x], result=graph.tensor(name="real")))
    library = tools.compile_model(model.save(tmp_path / "model.tflite"), tmp_path / "model.so")
    report = tools.run_model(library, []).report
    assert np.float32(report["inputs"][0]["scale"]) == np.float32(0.0125)
    assert report["inputs"][0]["zero_point"] == 7
    assert report["outputs"] == [{"name": "real", "signature_name": ""}]
    assert "scale 0.0125000002, zero point 7" in tools.tool("nn-run", library)


def adding_model():
    """Adds a constant, whose data is yet to be given, to its input."""
    model = Model()
    graph = model.add_graph()
    weights = graph.tensor([4])
    graph.output(graph.op("ADD", [graph.input([4]), weights]))
    return model, weights.table


def test_a_buffer_past_the_flatbuffer(tmp_path):
    model, weights = adding_model()
    weights.buffer = 1
    model.table.buffers.append(schema.BufferT(offset=1001, size=Y.nbytes))
    path = model.save(tmp_path / "model.tflite")
    path.write_bytes(path.read_bytes().ljust(1001, b"\0") + Y.tobytes() + b"PK\3\4 and labels")
    np.testing.assert_array_equal(tools.run_model(path, [X]).outputs[0], X + Y)


def run_with_external_buffer(tmp_path, name, **changes):
    folder = tmp_path / "model"
    (folder / "data").mkdir(parents=True)
    for place in folder / "data", tmp_path:
        (place / "weights.bin").write_bytes(b"abc" + Y.tobytes())
    (tmp_path / "model2").write_bytes(b"abc" + Y.tobytes())
    (folder / "link").symlink_to(tmp_path / "weights.bin")
    model, weights = adding_model()
    weights.externalBuffer = 77
    fields = {"id": 77, "group": 0, "offset": 3, "length": Y.nbytes} | changes
    model.table.externalBuffers = [schema.ExternalBufferT(**fields)]
    model.table.externalBufferGroups = [schema.ExternalBufferGroupT(name)]
    return tools.run_model(model.save(folder / "model.tflite"), [X]).outputs[0]


def test_a_buffer_in_another_file(tmp_path):
    np.testing.assert_array_equal(run_with_external_buffer(tmp_path, "data/weights.bin"), X + Y)


@pytest.mark.parametrize("name", ["../weights.bin", "{}/weights.bin", "link", "../model2"])
def test_a_file_outside_the_models_folder_is_refused(tmp_path, name):
    with pytest.raises(tools.CommandError, match="outside the model's folder"):
        run_with_external_buffer(tmp_path, name.format(tmp_path))


@pytest.mark.parametrize(
    ("name", "changes", "cause"),
    [
        ("absent.bin", {}, "'absent.bin': No such file"),
        ("data", {}, "not a regular file"),
        ("data/weights.bin", {"offset": 4}, "cut short"),
        ("data/weights.bin", {"length": 8}, "has 8 bytes of data"),
        ("data/weights.bin", {"group": 1}, "refers to group 1"),
        ("data/weights.bin", {"id": 5}, "external buffer 77, which is not listed"),
        ("data/weights.bin", {"packing": "zstd"}, "packed as 'zstd'"),
    ],
)
def test_a_bad_external_buffer(tmp_path, name, changes, cause):
    with pytest.raises(tools.CommandError, match=cause):
        run_with_external_buffer(tmp_path, name, **changes)


@pytest.mark.parametrize(("depth", "calls"), [(100, 1), (40, 2)], ids=["deep", "wide"])
def test_composites_cannot_expand_without_end(tmp_path, depth, calls):
    model = Model()
    for level in range(depth):
        graph = model.add_graph()
        x = graph.input([1])
        options = schema.StableHLOCompositeOptionsT("test.op", level + 1)
        for _ in range(calls * (level + 1 < depth)):
            x = graph.op("STABLEHLO_COMPOSITE", [x], options)
        graph.output(x)
    with pytest.raises(tools.CommandError, match="and these go further"):
        tools.run_model(model.save(tmp_path / "model.tflite"), [])
