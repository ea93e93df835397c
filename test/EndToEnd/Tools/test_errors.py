"""Bad input gets a message that names the cause, exit status 1, and no partial output."""

import json
import zipfile
from pathlib import Path

import numpy as np
import pytest

from support import onnx_text, tools
from support.digits_example import MODEL, PIXELS
from support.tflite_writer import Model

BAD_MODELS = {
    "empty": (b"", "empty"),
    "cut": (MODEL.read_bytes()[:9000], "cut short"),
    "foreign": (b"\x89PNG\r\n\x1a\n" + bytes(100), "not a TFLite model"),
    "git-lfs": (b"version https://git-lfs.github.com/spec/v1\noid sha256:0\n", "git lfs pull"),
}


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def files():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def refusal(*arguments):
    """Runs a tool that must fail and leave every file as it was. Returns its message."""
    before = files()
    with pytest.raises(tools.CommandError) as failure:
        tools.tool(*arguments)
    assert failure.value.status == 1
    assert files() == before
    return failure.value.stderr


def compile_refusal(model, *options):
    Path("old.o").write_text("the last good build")
    return refusal("nn-compile", model, "-o", "old.o", "--header", "new.h", *options)


def run_refusal(model, *options):
    return refusal("nn-run", model, "--output-dir", ".", *options)


def import_refusal(model):
    return refusal("nn-translate", "--import-tflite", model, "-o", "new.mlir")


each_reader = pytest.mark.parametrize("refuse", [compile_refusal, run_refusal, import_refusal])


@each_reader
def test_missing_model(refuse):
    message = refuse("absent.tflite")
    assert "absent.tflite" in message
    assert "No such file" in message


@each_reader
@pytest.mark.parametrize(("contents", "cause"), BAD_MODELS.values(), ids=list(BAD_MODELS))
def test_bad_model(refuse, contents, cause):
    Path("bad.tflite").write_bytes(contents)
    message = refuse("bad.tflite")
    assert "bad.tflite" in message
    assert cause in message


@each_reader
def test_every_unsupported_node_is_listed(refuse):
    model = Model()
    graph = model.add_graph()
    x = graph.op("FlexErf", [graph.input([4])], result=graph.tensor([4], name="head/erf"))
    x = graph.op("RELU", [x], result=graph.tensor([4], name="head/relu"))
    graph.output(graph.op("SKIP_GRAM", [x], result=graph.tensor([4], name="head/grams")))
    message = refuse(model.save(Path("model.tflite")))
    first, second = (line for line in message.splitlines() if "node '" in line)
    assert "'head/erf'" in first
    assert "FlexErf" in first
    assert "'head/grams'" in second
    assert "SKIP_GRAM" in second


def test_a_missing_op_is_listed_once_with_its_count():
    nodes = "a = local.One(x) b = local.Two(a) c = local.One(b) y = local.One(c)"
    model = onnx_text.save(f"g (float[4] x) => (float[4] y) {{ {nodes} }}", Path())
    one, two = compile_refusal(model).splitlines()
    assert "local.One is not supported" in one
    assert one.endswith("(the first of 3 nodes)")
    assert "local.Two is not supported" in two
    assert "first of" not in two


@pytest.mark.parametrize(
    ("member", "advice"),
    [
        ("m/data.pkl", "nn_mlir.compile"),
        ("m/archive_format", "ends in .pt2"),
        ("model.weights.h5", "Keras"),
        ("m.tflite", "unpack it"),
    ],
)
def test_archives_that_are_taken_for_models(member, advice):
    with zipfile.ZipFile("model.onnx", "w") as archive:
        archive.writestr(member, "")
    assert advice in compile_refusal("model.onnx")


@pytest.mark.parametrize(
    ("text", "place", "cause"),
    [
        ('{\n  // none\n  "devices": []}', "2:3", "JSON has no comments"),
        ("{'devices': []}", "1:2", "double quotes"),
        ('{"devices": [\n{}\n {}]}', "3:2", "Expected , or ]"),
    ],
)
def test_a_device_files_syntax_error_has_its_place(text, place, cause):
    Path("devices.json").write_text(text)
    message = compile_refusal(MODEL, "--devices", "devices.json")
    assert message.startswith(f"devices.json:{place}: error: ")
    assert cause in message


def test_mlir_that_does_not_parse():
    Path("bad.mlir").write_text("func.func @main(\n")
    assert "bad.mlir:1" in compile_refusal("bad.mlir")


def test_missing_device_file():
    assert "absent.json" in compile_refusal(MODEL, "--devices", "absent.json")


@pytest.mark.parametrize("text", ["", '{"devices": [', "7"])
def test_bad_device_file(text):
    Path("devices.json").write_text(text)
    assert "devices.json" in compile_refusal(MODEL, "--devices", "devices.json")


def test_device_file_with_an_unknown_op():
    text = json.dumps(json.loads(tools.SIM_CONV.read_text()))
    Path("devices.json").write_text(text.replace('conv2d"', 'conv2b"'))
    assert "conv2b" in compile_refusal(MODEL, "--devices", "devices.json")


@pytest.mark.parametrize(
    ("override", "causes"),
    [
        ("image=1x8x8x1", ["'image'", "'pixels'"]),
        ("pixels=8x8", ["'pixels'", "8x8", "1x8x8x1"]),
        ("pixels=1x8x8xone", ["1x8x8xone"]),
        ("pixels=1x9x9x1", ["node 'logits'"]),
    ],
)
def test_wrong_input_shape_at_compile_time(override, causes):
    message = compile_refusal(MODEL, "--input-shape", override)
    assert [cause for cause in causes if cause not in message] == []


@pytest.mark.parametrize(
    ("values", "causes"),
    [
        (PIXELS[:, :7], ["pixels", "1x7x8x1", "1x8x8x1"]),
        (PIXELS.reshape(1, 1, 8, 8), ["pixels", "1x1x8x8", "1x8x8x1"]),
        (PIXELS.astype(np.int32), ["pixels", "int32", "float32"]),
    ],
    ids=["size", "layout", "type"],
)
def test_wrong_input_at_run_time(compiled, values, causes):
    np.save("input.npy", values)
    message = run_refusal(compiled(MODEL), "--input", "input.npy")
    assert [cause for cause in causes if cause not in message] == []


def test_foreign_shared_library():
    Path("other.c").write_text("int other;\n")
    tools.command("cc", "-shared", "other.c", "-o", "other.so")
    assert "other.so" in run_refusal("other.so")


def test_no_object_is_left_when_the_header_cannot_be_written():
    assert "absent/m.h" in refusal("nn-compile", MODEL, "-o", "m.o", "--header", "absent/m.h")
