"""nn-run --dump-dir and --stop-at-nan."""

import json
from pathlib import Path

import numpy as np
import pytest
from ai_edge_litert.interpreter import Interpreter

from support import onnx_text, tools
from support.digits_example import MODEL, PIXELS

CHAIN = """g (float[N] x) => (float[N] y) <float[1] two = {2}> {
    four = Mul(two, two)
    shifted = Sub(x, four)
    root = Sqrt(shifted)
    y = Relu(root) }"""


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write_chain(names, x):
    model = onnx_text.parse(CHAIN)
    for node, name in zip(model.graph.node, ["constant", *names], strict=True):
        node.name = name
    np.save("x.npy", np.array(x, np.float32))
    return onnx_text.save(model, Path()), "--input", "x.npy"


def read_dump():
    index = json.loads(Path("dump/index.json").read_text())
    return [(each, np.load(Path("dump", each["file"]))) for each in index]


@pytest.mark.filterwarnings("ignore:.*intended for debugging")
def test_a_tflite_models_tensors_are_litert_s():
    reference = Interpreter(str(MODEL), experimental_preserve_all_tensors=True)
    reference.allocate_tensors()
    reference.set_tensor(reference.get_input_details()[0]["index"], PIXELS)
    reference.invoke()
    names = {each["index"]: each["name"] for each in reference.get_tensor_details()}
    assert len(tools.run_model(MODEL, [PIXELS], "--dump-dir", "dump").outputs) == 1
    assert len(read_dump()) > 3
    for entry, tensor in read_dump():
        assert entry["node"] == names[int(entry["tensor"])]
        np.testing.assert_allclose(tensor, reference.get_tensor(int(entry["tensor"])), atol=1e-4)


@pytest.mark.parametrize(
    ("names", "files"),
    [
        (["/a/Sub", "b.Sqrt", "c"], ["a_Sub.npy", "b.Sqrt.npy", "c.npy"]),
        (["../../up", "/up", "n" * 300], ["up.npy", "up~1.npy", "n" * 200 + ".npy"]),
    ],
)
def test_files_are_named_after_nodes_and_stay_in_the_folder(names, files):
    tools.tool("nn-run", *write_chain(names, [8, 13]), "--dump-dir", "dump")
    found = [(entry["node"], entry["file"], tensor.tolist()) for entry, tensor in read_dump()]
    assert found == list(zip(names, files, [[4, 9], [2, 3], [2, 3]], strict=True))


def test_a_run_stops_at_the_first_nan():
    run = "nn-run", *write_chain(["sub", "root", "relu"], [5, 3, 2]), "--stop-at-nan"
    message = onnx_text.refusal(tools.tool, *run, "--dump-dir", "dump")
    assert 'node "root" is the first to give NaN at [1]; 2 of its 3 values' in message
    assert [entry["node"] for entry, _ in read_dump()] == ["sub", "root"]
    np.save("x.npy", np.float32([5, np.inf]))
    message = onnx_text.refusal(tools.tool, *run)
    assert 'node "sub" is the first to give infinity' in message
    assert 'input "x" already holds infinity at [1]' in message
    np.save("x.npy", np.float32([5]))
    assert "latency" in tools.tool(*run)


def test_a_library_must_have_kept_its_tensors():
    source, *inputs = write_chain(["a", "b", "x"], [8])
    run = "nn-run", onnx_text.build(source), *inputs, "--dump-dir"
    assert "--keep-tensors" in onnx_text.refusal(tools.tool, *run, "dump")
    onnx_text.build(source, "--keep-tensors")
    tools.tool(*run, "dump")
    assert [tensor.item() for _, tensor in read_dump()] == [4, 2, 2]
    assert "it is an input" in onnx_text.refusal(tools.tool, *run, ".")
