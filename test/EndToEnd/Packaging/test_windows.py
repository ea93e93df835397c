"""The runtime for Windows, built against mingw-w64, does under Wine all that it does on Linux."""

import json
import os
import shutil
import subprocess
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pytest
from filelock import FileLock

from Packaging.test_target_files import MODEL, read
from support import REPOSITORY, cross, digits_example, onnx_text, tools
from support.onnx_text import floats

pytestmark = pytest.mark.long

TARGET = "--target=x86_64-windows-gnu"
CROSS = cross.use_toolchain("x86_64-windows-gnu")
SPLIT = TARGET, "--devices", tools.SIM_CONV, "--policy=per-op"
# No code page has all of these.
ODD = "模型 é ж"

Words = list[tools.Argument]


@pytest.fixture(scope="module")
def prefix(made_once: Callable[..., Path]) -> Path:
    return made_once("windows", lambda folder: cross.install(folder, CROSS)) / "prefix"


def start_wine(folder: Path, *command: str) -> Words:
    """Wine's server stays for a while, and must not hold a test's pipes."""
    words: Words = ["env", f"WINEPREFIX={folder}", "WINEDEBUG=-all", "LC_ALL=C.UTF-8"]
    for step in ["wineserver", "-p60"], ["wine", *command]:
        subprocess.run([*words, *step], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    return [*words, "wine"]


@pytest.fixture(scope="module")
def temporary(made_once: Callable[..., Path]) -> Path:
    """Wine's folder for temporary files, which lies in its prefix."""

    def make(folder: Path) -> None:
        (folder / ODD).mkdir(parents=True)
        start_wine(
            folder, "reg", "add", r"HKCU\Environment", "/f", "/v", "TMP", "/d", f"Z:{folder / ODD}"
        )

    return made_once("wine prefix", make) / ODD


@pytest.fixture
def wine(temporary: Path) -> Iterator[Words]:
    """Goes before a program. Tests take turns, since they share that folder."""
    with FileLock(temporary.with_name("turn.lock")):
        yield start_wine(temporary.parent, "cmd", "/c", "exit")


@pytest.fixture
def runner(wine: Words, prefix: Path) -> Words:
    return [*wine, prefix / "bin/nn-run.exe"]


@pytest.mark.parametrize("target", [TARGET, "--target=x86_64-windows-msvc"])
@pytest.mark.parametrize(
    "name", ["resnet8_f32", "kws_dscnn_int8", "mnist_lstm_f32", "yunet_dynamic"]
)
def test_a_model_matches_its_goldens(name, target, runner, golden, compiled):
    model = golden(name)
    run = tools.run_model(compiled(model.path, target), model.inputs, "--threads=2", runner=runner)
    model.check(run.outputs)


def test_a_dll_calls_the_c_library(runner, tmp_path):
    x, w = np.rint(floats(3, 32)), np.rint(floats(32, 32))
    library = tools.compile_model(onnx_text.write(MODEL, tmp_path, w=w), tmp_path / "m.so", TARGET)
    assert "memcpy" in read(library, "--coff-imports")
    (y,) = tools.run_model(library, [x, onnx_text.ints(2)], runner=runner).outputs
    np.testing.assert_array_equal(y, x @ w @ w)


@pytest.mark.parametrize("target", [TARGET, "--target=x86_64-windows-msvc"])
def test_a_large_frame_probes_the_stack(target, runner, tmp_path):
    names = [f"x{i}" for i in range(200)]
    ports = ", ".join(f"float[N] {name}" for name in names)
    text = f"g ({ports}) => (float[M] y) {{ y = Concat <axis = 0> ({', '.join(names)}) }}"
    library = tools.compile_model(onnx_text.save(text, tmp_path), tmp_path / "m.so", target)
    assert "__chkstk" in read(library, "--coff-imports")
    (y,) = tools.run_model(library, list(floats(200, 3)), runner=runner).outputs
    np.testing.assert_array_equal(y, floats(200, 3).ravel())


def test_state_goes_from_run_to_run(runner, tmp_path):
    text = "g (float[9] x, float[9] s) => (float[9] y, float[9] t) { t = Add(x, s) y = Neg(t) }"
    library = tools.compile_model(
        onnx_text.save(text, tmp_path), tmp_path / "m.so", TARGET, "--state=s=t"
    )
    x = np.rint(floats(9) * 9)
    (y,) = tools.run_model(library, [x], "--repeat=3", runner=runner).outputs
    np.testing.assert_array_equal(y, -3 * x)


@pytest.mark.parametrize(
    ("option", "cause"),
    [
        ("--repeat=3", ""),
        ("--burst", ""),
        ("--in-process", ""),
        ("--fault=crash@0", "SIGSEGV"),
        ("--fault=hang@0", "deadline passed"),
        ("--fault=corrupt@0", "mismatch"),
    ],
)
def test_a_driver_is_isolated(option, cause, runner, golden, compiled, temporary):
    model = golden("resnet8_f32")
    run = tools.run_model(compiled(model.path, *SPLIT), model.inputs, option, runner=runner)
    model.check(run.outputs)
    step = run.report["steps"][0]
    assert step["ran_on"] == ("cpu" if cause else "npu")
    assert cause in step["cause"]
    assert os.listdir(temporary / "nn-mlir-runtime") == []


def test_a_dll_that_really_crashes_falls_back(runner, golden, compiled, tmp_path):
    functions = """describe open close supports prepare release_program allocate release_memory
        copy_to_device copy_from_device execute"""
    (source := tmp_path / "driver.c").write_text(
        '#include "nn/Runtime/driver.h"\n'
        "static void crash(void) { *(volatile int *)8 = 0; }\n"
        "__declspec(dllexport) const nn_driver nn_driver_sim = {"
        ".struct_size = sizeof(nn_driver), .version = NN_DRIVER_VERSION,"
        + "".join(f".{name} = (void *)crash," for name in functions.split())
        + "};"
    )
    driver = tmp_path / f"{ODD}.dll"
    tools.command(
        "x86_64-w64-mingw32-gcc", "-shared", f"-I{REPOSITORY}/include", source, "-o", driver
    )
    model = golden("resnet8_f32")
    run = tools.run_model(
        compiled(model.path, *SPLIT), model.inputs, f"--driver=sim={driver}", runner=runner
    )
    model.check(run.outputs)
    assert "crashed with signal 11" in run.report["steps"][0]["cause"]


def test_opencl_runs_a_model(runner, golden, compiled):
    model = golden("resnet8_f32")
    devices = "--devices", REPOSITORY / "examples/devices/opencl.json", "--policy=per-op"
    library = compiled(model.path, TARGET, *devices)
    run = tools.run_model(
        library, model.inputs, "--no-fallback", "--step-timeout-ms=0", runner=runner
    )
    model.check(run.outputs)
    assert run.report["steps"][0]["ran_on"] == "gpu"


@pytest.mark.parametrize(
    ("inner", "flags"), [("", ["--separate-weights"]), ("d" * 250, [])], ids=["weights", "long"]
)
def test_every_path_may_be_unicode(inner, flags, runner, golden, tmp_path):
    model = golden("resnet8_f32")
    (folder := tmp_path / ODD).mkdir()
    (deep := folder / inner).mkdir(exist_ok=True)
    library = tools.compile_model(model.path, deep / f"{ODD}.dll", *SPLIT, *flags)
    np.save(folder / "in.npy", model.inputs[0])
    options = (
        "--input",
        folder / "in.npy",
        "--output-dir",
        folder / "выход",
        "--cache-dir",
        folder / "кэш",
    )
    for outcome in "stored", "hit":
        report = json.loads(tools.command(*runner, library, "--json", "--no-fallback", *options))
        assert report["steps"][0]["cache"] == outcome
        model.check([np.load(folder / "выход/output_0.npy")])
    assert os.listdir(folder / "кэш")


def test_a_file_that_is_no_model_is_refused(runner, prefix, compiled, tmp_path):
    whole = compiled(digits_example.MODEL, TARGET).read_bytes()
    for contents, cause in [
        (whole[:-600], "truncated"),
        (compiled(digits_example.MODEL).read_bytes(), "it is not a DLL"),
        (
            tools.compile_model(digits_example.MODEL, tmp_path / "m.obj", TARGET).read_bytes(),
            "-o NAME.dll",
        ),
        ((prefix / "bin/nnrt.dll").read_bytes(), "exports no model"),
    ]:
        (tmp_path / "m.dll").write_bytes(contents)
        with pytest.raises(tools.CommandError, match=cause):
            tools.command(*runner, tmp_path / "m.dll")


def check_example(*command: tools.Argument) -> None:
    assert f"The digit is {digits_example.LABEL}," in tools.command(*command)
    assert tools.command(*command, "--fail").count("fell back") == 2


def test_the_example_runs_and_falls_back(wine, prefix, tmp_path):
    cross.build_project(digits_example.FOLDER, tmp_path, prefix, *CROSS)
    check_example(*wine, tmp_path / "digits.exe")


@pytest.mark.parametrize("target", ["gnu", "msvc"])
def test_gcc_links_an_object_with_the_runtime(target, wine, prefix, tmp_path):
    """MSVC's object takes the runtime as a DLL. Its C library would define _fltused."""
    names = "--name=digits", "--header", tmp_path / "digits.h", f"--target=x86_64-windows-{target}"
    model = tools.compile_model(digits_example.MODEL, tmp_path / "digits.obj", *names, *SPLIT[1:])
    runtime: Words = [prefix / "lib/libnnrt.a", "-lstdc++", "-lsynchronization", "-static"]
    if target == "msvc":
        runtime = [prefix / "lib/nnrt.lib", "-Wl,--defsym=_fltused=0"]
        shutil.copy(prefix / "bin/nnrt.dll", tmp_path)
    sources = f"-I{prefix}/include", f"-I{tmp_path}", digits_example.FOLDER / "main.c", model
    tools.command("x86_64-w64-mingw32-gcc", *sources, *runtime, "-o", tmp_path / "digits.exe")
    check_example(*wine, tmp_path / "digits.exe")
    assert tools.command(*wine, tmp_path / "digits.exe").count("ran on npu") == 2
