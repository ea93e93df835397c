"""No tool loses a file that it reads, and a kill or a copy leaves models that work."""

import itertools
import signal
import subprocess
from pathlib import Path

import numpy as np
import onnx
import pytest

from support import onnx_text, tools
from support.runtime import Execution

X = np.arange(300, dtype=np.float32)


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def adding(addend):
    """A model whose weights are external data."""
    model = onnx_text.parse("g (float[300] x) => (float[300] y) { y = Add(x, w) }")
    model.graph.initializer.append(onnx.numpy_helper.from_array(X * addend, "w"))
    Path("e.data").unlink(missing_ok=True)
    onnx.save(model, "e.onnx", save_as_external_data=True, location="e.data")
    return Path("e.onnx")


def assert_refused(line, cause="it is an input"):
    def contents():
        return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}

    before = contents()
    assert cause in onnx_text.refusal(tools.tool, *line.split())
    assert contents() == before


@pytest.mark.parametrize(
    "line",
    [
        "nn-compile e.onnx -o e.data",
        "nn-compile e.onnx -o m.o --header here/e.data",
        "nn-compile e.onnx -o hard",
        "nn-compile e.onnx -o m.o --devices m.o.weights --separate-weights",
        "nn-translate --import-onnx e.onnx -o soft",
        "nn-translate --import-onnx e.onnx -o e.onnx",
        "nn-opt m.mlir -o here/m.mlir",
        "nn-opt m.mlir --nn-partition=devices=d.json -o d.json",
        "nn-run e.onnx --trace e.onnx",
        "nn-run e.onnx --trace soft",
        "nn-run e.onnx --devices d.json --trace d.json",
        "nn-run e.onnx --input output_0.npy --trace output_0.npy",
        "nn-run e.onnx --input output_0.npy --output-dir here",
        "nn-run e.onnx --compare output_0.npy --output-dir .",
        "nn-run e.onnx --driver sim=d.json --trace d.json",
        "nn-run --calibrate d.json --driver sim=d.json",
    ],
)
def test_no_output_replaces_an_input(line):
    Path("m.mlir").write_text(onnx_text.imported(adding(1)))
    Path("here").symlink_to(".")
    Path("soft").symlink_to("e.data")
    Path("hard").hardlink_to("e.data")
    for name in "d.json", "m.o.weights":
        Path(name).write_bytes(tools.SIM_CONV.read_bytes())
    np.save("output_0.npy", X)
    assert_refused(line)


def test_a_trace_replaces_no_compiled_model():
    tools.compile_model(adding(1), Path("m.so"), "--cpu=native", "--separate-weights")
    for name in "m.so", "m.so.weights":
        assert_refused(f"nn-run m.so --trace {name}")


def test_no_output_replaces_another():
    adding(1)
    Path("here").symlink_to(".")
    for line in (
        "nn-compile e.onnx -o m.o --header here/m.o.weights --separate-weights",
        "nn-run e.onnx --output-dir out --trace here/out/output_0.npy",
    ):
        assert_refused(line, "two outputs would go there")


def test_a_failed_translation_keeps_the_earlier_output():
    for name in "bad.onnx", "m.mlir":
        Path(name).write_text("not a model")
    assert_refused("nn-translate --import-onnx bad.onnx -o m.mlir", "error")
    assert_refused("nn-opt bad.onnx -o m.mlir", "error")


def test_a_kill_at_any_rename_leaves_a_pair_that_loads():
    Path("hook.c").write_text("""#include <fcntl.h>
        #include <signal.h>
        #include <stdio.h>
        #include <stdlib.h>
        #include <string.h>
        int rename(const char *from, const char *to) {
          static int count;
          if (!strncmp(to, "m.so", 4) && count++ == atoi(getenv("RENAMES")))
            raise(SIGKILL);
          return renameat(AT_FDCWD, from, AT_FDCWD, to);
        }""")
    tools.command("cc", "-shared", "-fPIC", "hook.c", "-o", "hook.so")
    addends = itertools.count(1)

    def compile_with(renames):
        hooked = ["env", "LD_PRELOAD=./hook.so", f"RENAMES={renames}"]
        options = ["-o", "m.so", "--cpu=native", "--separate-weights"]
        compiler = [tools.BUILD / "bin/nn-compile", adding(next(addends)), *options]
        status = subprocess.run([*hooked, *compiler]).returncode
        (y,) = tools.run_model(Path("m.so"), [X * 0]).outputs
        np.testing.assert_array_equal(y, X * y[1])
        return status, y[1]

    assert compile_with(9) == (0, 1)
    # Each compile finds what the kill before it left.
    killed = [compile_with(renames) for renames in (0, 1, 2, 1, 2)]
    assert killed == [(-signal.SIGKILL, addend) for addend in (1, 1, 4, 4, 6)]
    assert compile_with(3) == (0, 7)
    assert not list(Path().glob("m.so.weights." + "?" * 16))


def test_an_open_model_outlives_a_copy_over_its_files(runtime):
    library = tools.compile_model(adding(1), Path("m.so"), "--cpu=native", "--separate-weights")
    execution = Execution(runtime, library)
    for name in "m.so", "m.so.weights":
        tools.command("cp", "/dev/null", name)
    np.testing.assert_array_equal(execution.run([X])[0], X + X)
