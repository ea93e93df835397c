"""What the tools make of the names of files and inputs."""

import shutil
from pathlib import Path

import numpy as np
import pytest

from support import digits_example, onnx_text, tools

DIFFERENCE = "g (float[1] a, float[1] b) => (float[1] y) { y = Sub(a, b) }"


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("name", ["model.onnx.1", "download", "wrong.tflite", "wrong.onnx"])
def test_a_format_is_told_by_the_content(name):
    identity = "func.func @main(%x: tensor<3xi8>) -> tensor<3xi8> { return %x : tensor<3xi8> }"
    Path("ir").write_text(identity)
    sources = {onnx_text.save(DIFFERENCE, Path()): "nn.sub", digits_example.MODEL: "nn.conv2d"}
    for source, text in (sources | {"ir": "int8[3]"}).items():
        shutil.copy(source, name)
        assert text in tools.tool("nn-compile", name, "--info")


def test_a_library_may_have_a_version():
    tools.compile_model(digits_example.MODEL, Path("libm.so.1.2"), *tools.NATIVE)
    assert "DYN" in tools.command("readelf", "--file-header", "libm.so.1.2")


def test_inputs_bind_by_name():
    library = onnx_text.build(onnx_text.save(DIFFERENCE, Path()))
    for name, value in ("five", 5), ("two", 2), ("b=two", 4):
        np.save(f"{name}.npy", np.float32([value]))

    def run(*inputs):
        tools.tool("nn-run", library, *(f"--input={each}" for each in inputs), "--output-dir=.")
        return np.load("output_0.npy").item()

    assert run("b=five.npy", "a=two.npy") == run("b=five.npy", "two.npy") == -3
    assert run("b=two.npy", "two.npy") == 2
    assert "('a', 'b')" in onnx_text.refusal(run, "c=two.npy")
    assert "both" in onnx_text.refusal(run, "a=two.npy", "a=five.npy")
    assert "it is an input" in onnx_text.refusal(run, "a=output_0.npy")
