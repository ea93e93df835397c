"""The runtime builds against musl, and does there all that it does with glibc."""

import sys
from pathlib import Path

import numpy as np
import pytest

from support import REPOSITORY, cross, digits_example, tools

TARGET = "--target=x86_64-linux-musl"
CROSS = [
    "-GNinja",
    f"--toolchain={REPOSITORY}/cmake/x86_64-linux-musl.cmake",
    f"-DNN_ZIG={Path(sys.executable).with_name('python-zig')}",
]


@pytest.fixture(scope="module")
def prefix(made_once):
    return made_once("musl", lambda folder: cross.install(folder, CROSS)) / "prefix"


def test_the_core_needs_nothing_of_glibc(tmp_path):
    """So the host's own build of it links with musl, with no cross compiler."""
    header = "--header", tmp_path / "model.h"
    model = tools.compile_model(digits_example.MODEL, tmp_path / "model.o", TARGET, *header)
    folders = [f"-I{each}" for each in (tmp_path, digits_example.FOLDER, REPOSITORY / "include")]
    source, library = (
        REPOSITORY / "test/EndToEnd/Runtime/core_alone.c",
        tools.BUILD / "lib/libnnrt.a",
    )
    program = "-static", source, model, library, "-o", tmp_path / "main"
    tools.command("musl-gcc", "-DMODE=NN_MODE_FALLBACK", *folders, *program)
    digits_example.check([np.float32([tools.command(tmp_path / "main").splitlines()[1:]])])


# Zig first builds a C++ library, which takes minutes.
@pytest.mark.long
def test_the_example_runs_and_falls_back(prefix, tmp_path):
    places = [f"-DCMAKE_PREFIX_PATH={prefix}", f"-DNN_COMPILE={tools.BUILD}/bin/nn-compile"]
    tools.command("cmake", digits_example.FOLDER, "-B", tmp_path, *CROSS, *places)
    tools.command("cmake", "--build", tmp_path)
    assert "ld-musl" in tools.command("file", tmp_path / "digits")
    assert f"The digit is {digits_example.LABEL}," in tools.command(tmp_path / "digits")
    assert tools.command(tmp_path / "digits", "--fail").count("fell back") == 2


@pytest.mark.long
@pytest.mark.parametrize(
    "name", ["resnet8_f32", "kws_dscnn_int8", "mnist_lstm_f32", "yunet_dynamic"]
)
def test_a_model_matches_its_goldens(name, prefix, golden, compiled):
    model = golden(name)
    library = compiled(model.path, TARGET)
    model.check(tools.run_model(library, model.inputs, runner=[prefix / "bin/nn-run"]).outputs)


@pytest.mark.long
@pytest.mark.parametrize(
    ("option", "cause"),
    [("--burst", ""), ("--fault=crash@0", "SIGSEGV"), ("--fault=hang@0", "deadline passed")],
)
def test_a_driver_is_isolated(option, cause, prefix, golden, compiled):
    model = golden("resnet8_f32")
    library = compiled(model.path, TARGET, "--devices", tools.SIM_CONV, "--policy=per-op")
    run = tools.run_model(library, model.inputs, option, runner=[prefix / "bin/nn-run"])
    model.check(run.outputs)
    step = run.report["steps"][0]
    assert step["ran_on"] == ("cpu" if cause else "npu")
    assert cause in step["cause"]
