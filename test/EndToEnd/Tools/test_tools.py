"""What the tools print, and the files and names that they take."""

import contextlib
import json
import os
import pty
import re
import signal
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import onnx
import pytest

from support import digits_example, litert, onnx_text, tools
from support.digits_example import MODEL, PIXELS

COMPILER = tools.BUILD / "bin/nn-compile"


@pytest.fixture(autouse=True)
def _in_a_folder_with_an_awkward_name(tmp_path, monkeypatch):
    (tmp_path / "mes modèles").mkdir()
    monkeypatch.chdir(tmp_path / "mes modèles")


def identity(compiled, folder, tensor):
    path = folder / "identity.mlir"
    path.write_text(f"func.func @main(%x: {tensor}) -> {tensor} {{ return %x : {tensor} }}")
    return compiled(path, "--cpu=native")


@pytest.mark.parametrize(
    ("name", "option"),
    [
        ("nn-compile", "--input-shape"),
        ("nn-run", "--compare"),
        ("nn-opt", "--nn-partition"),
        ("nn-translate", "--import-onnx"),
    ],
)
def test_help_and_version(name, option):
    text = tools.tool(name, "--help")
    assert option in text
    assert not re.findall(r"--(?:x86|aarch64|amdgpu|riscv|polly|wasm)-\S+", text)
    assert text.count("\n") < 220
    assert re.fullmatch(rf"{name} \d+\.\d+\.\d+\n", tools.tool(name, "--version"))


def test_info_has_the_ports_and_ops(golden):
    text = tools.tool("nn-compile", MODEL, "--info")
    assert 'input 0:  "pixels" float32[1x8x8x1]\n' in text
    assert re.search(r"^output 0: .* float32\[1x10\]$", text, re.MULTILINE)
    assert re.search(r"^ +2  nn.conv2d$", text, re.MULTILINE)
    assert "int8[1x49x10x1], scale " in tools.tool(
        "nn-compile", golden("kws_dscnn_int8").path, "--info"
    )
    assert "state 1: " in tools.tool("nn-compile", golden("mnist_lstm_f32").path, "--info")
    assert list(Path().iterdir()) == []
    assert "either -o" in onnx_text.refusal(tools.tool, "nn-compile", MODEL)


def test_compare_with_litert(compiled):
    (expected,) = litert.expected_outputs(MODEL, [PIXELS])
    np.save("entrée 0.npy", PIXELS)
    run = ["nn-run", compiled(MODEL), "--input", "entrée 0.npy", "--compare", "y.npy"]
    np.save("y.npy", expected)
    assert "output 0 matches 'y.npy'" in tools.tool(*run)
    assert "2 --compare files" in onnx_text.refusal(tools.tool, *run, "--compare", "y.npy")
    expected[0, 3] += 0.25
    np.save("y.npy", expected)
    assert "1 of 10 values differ, first at [0, 3]" in onnx_text.refusal(tools.tool, *run)
    assert json.loads(tools.tool(*run, "--atol", "0.3", "--json"))["status"] == "ok"
    np.save("y.npy", expected[0].astype("f8"))
    assert "float32[1x10], but the file holds float64[10]" in onnx_text.refusal(tools.tool, *run)


@pytest.mark.parametrize(
    ("element", "dtype", "given", "close", "far"),
    [
        ("f32", "f4", np.nan, np.nan, 0),
        ("f32", "f4", 1, 1.0005, np.inf),
        ("f16", "f2", 1000, 1000.5, 1002),
        ("i64", "i8", 2**62, 2**62, 2**62 + 1),
        ("complex<f32>", "c8", 1j, 1.0005j, -1j),
    ],
)
def test_compare_tells_close_from_far(compiled, tmp_path, element, dtype, given, close, far):
    library = identity(compiled, tmp_path, f"tensor<2x{element}>")
    for name, value in {"given": given, "close": close, "far": far}.items():
        np.save(name, np.array([0, value], dtype))
    run = ["nn-run", library, "--input", "given.npy", "--compare"]
    assert "matches" in tools.tool(*run, "close.npy")
    assert "first at [1]" in onnx_text.refusal(tools.tool, *run, "far.npy")


def test_npy_files_are_read_as_numpy_saves_them(compiled, tmp_path):
    library = identity(compiled, tmp_path, "tensor<2x3x4xcomplex<f32>>")
    values = (onnx_text.floats(2, 3, 4) * (1 + 2j)).astype("c8")
    for version in 1, 2, 3:
        for dtype, order in ("<c8", "C"), ("<c8", "F"), (">c8", "C"), (">c8", "F"):
            with open("x.npy", "wb") as file:
                np.lib.format.write_array(file, values.astype(dtype, order), (version, 0))
            tools.tool("nn-run", library, "--input", "x.npy", "--output-dir", "sortie é")
            np.testing.assert_array_equal(np.load("sortie é/output_0.npy"), values, strict=True)


@pytest.mark.parametrize("name", ["serving_default_x:0", "a */ \"b\" \\ 'é' <i>&amp;{\n#error"])
def test_names_stay_text(name):
    model = onnx_text.parse("g (float[2] x) => (float[2] y) { y = Relu(x) }")
    (node,) = model.graph.node
    model.graph.input[0].name = node.input[0] = node.name = name
    onnx.save(model, "le modèle.onnx")

    def explain(form):
        files = ["le modèle.onnx", "-o", "le modèle.o", "--header", "le modèle.h"]
        return tools.tool("nn-compile", *files, f"--explain-format={form}")

    assert json.dumps(name) in json.dumps(json.loads(explain("json")))
    Path("plan.dot").write_text(explain("dot"))
    drawn = "".join(ElementTree.fromstring(tools.command("dot", "-Tsvg", "plan.dot")).itertext())
    assert name.split("\n")[0] in drawn
    Path("main.c").write_text(
        '#include "le modèle.h"\n#include <stdio.h>\n'
        "int main(void) { fputs(MODEL_INPUT_0_NAME, stdout); }\n"
    )
    assert tools.command(tools.link_program(Path("main").absolute(), "main.c")) == name
    assert tools.run_model(Path("le modèle.onnx"), []).report["inputs"][0]["name"] == name
    info = tools.tool("nn-compile", "le modèle.onnx", "--info").splitlines()[0]
    assert json.JSONDecoder().raw_decode(info, info.index('"'))[0] == name


def test_a_slow_compile_shows_progress_on_a_terminal():
    os.mkfifo("slow.tflite")
    screen, terminal = pty.openpty()
    with subprocess.Popen([COMPILER, "slow.tflite", "-o", "m.o"], stderr=terminal) as compiler:
        os.close(terminal)
        shown = b""
        with open("slow.tflite", "wb") as pipe:
            while b"import" not in shown:
                shown += os.read(screen, 100)
            pipe.write(MODEL.read_bytes())
        with contextlib.suppress(OSError), open(screen, "rb", buffering=0) as rest:
            while chunk := rest.read(100):
                shown += chunk
    assert compiler.returncode == 0
    assert shown.startswith(b"compiling: 1 s, now import")
    assert shown.endswith(b"\r\033[K")


@pytest.mark.parametrize("output", ["m.o", "m.so"])
def test_a_full_disk_leaves_the_earlier_output_whole(output):
    Path(output).write_text("the last good build")
    command = ["prlimit", "--fsize=4096", COMPILER, MODEL, "-o", output, "--header", "m.h"]
    assert "File too large" in onnx_text.refusal(tools.command, *command)
    assert [path.read_text() for path in Path().iterdir()] == ["the last good build"]


@pytest.mark.parametrize("interrupt", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_while_writing_leaves_the_earlier_output_whole(interrupt, tmp_path):
    """The signal comes as the first of the new files is about to take its place."""
    (tmp_path / "hook.c").write_text(
        "int raise(int);\n"
        f"int rename(const char *a, const char *b) {{ return raise({interrupt}); }}"
    )
    tools.command("cc", "-shared", "-fPIC", tmp_path / "hook.c", "-o", tmp_path / "hook.so")
    for name in "m.o", "m.h":
        Path(name).write_text("the last good build")
    hooked = ["env", "--default-signal", f"LD_PRELOAD={tmp_path}/hook.so", COMPILER]
    assert subprocess.run([*hooked, MODEL, "-o", "m.o", "--header", "m.h"]).returncode == -interrupt
    assert [path.read_text() for path in Path().iterdir()] == ["the last good build"] * 2


def test_a_model_whose_path_has_spaces_and_accents_runs_on_its_devices():
    model, devices = Path("chiffres é.tflite"), Path("appareils é.json")
    model.write_bytes(MODEL.read_bytes())
    devices.write_bytes(tools.SIM_CONV.read_bytes())
    run = tools.run_model(model, [PIXELS], "--devices", devices, "--no-fallback")
    digits_example.check(run.outputs)
