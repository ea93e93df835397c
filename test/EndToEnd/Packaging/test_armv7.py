"""32-bit Arm Linux has the whole runtime, under qemu-user."""

import pytest

from support import cross, digits_example, goldens, tools

TARGET = "--target=armv7-linux-gnueabihf"
TOOLCHAIN = cross.use_toolchain("armv7-linux-gnueabihf")
QEMU = ["qemu-arm", "-cpu", "cortex-a9", "-L", "/usr/arm-linux-gnueabihf"]
MODELS = goldens.model_names() if goldens.MANIFEST.exists() else ["kws_dscnn_int8"]


@pytest.fixture(scope="module")
def prefix(made_once):
    return made_once("armv7", lambda folder: cross.install(folder, TOOLCHAIN)) / "prefix"


@pytest.mark.long(unless=lambda name: name == "kws_dscnn_int8")
@pytest.mark.parametrize("name", MODELS)
def test_a_model_matches_its_goldens(name, prefix, golden, compiled):
    model = golden(name)
    runner = [*QEMU, prefix / "bin/nn-run"]
    run = tools.run_model(compiled(model.path, TARGET), model.inputs, runner=runner)
    assert run.report["variant"] == "neon32"
    model.check(run.outputs)


@pytest.mark.long
def test_the_example_runs_and_falls_back(prefix, tmp_path):
    cross.build_project(digits_example.FOLDER, tmp_path, prefix, *TOOLCHAIN)
    output = tools.command(*QEMU, tmp_path / "digits", "--fail")
    assert f"The digit is {digits_example.LABEL}," in output
    assert output.count("fell back") == 2


@pytest.mark.long
@pytest.mark.parametrize(
    ("option", "cause"),
    [("--burst", ""), ("--fault=crash@0", "SIGSEGV"), ("--fault=hang@0", "deadline passed")],
)
def test_a_driver_is_isolated(option, cause, prefix, compiled):
    library = compiled(digits_example.MODEL, TARGET, "--devices", tools.SIM_CONV, "--policy=per-op")
    runner = [*QEMU, prefix / "bin/nn-run"]
    run = tools.run_model(library, [digits_example.PIXELS], option, runner=runner)
    digits_example.check(run.outputs)
    step = run.report["steps"][0]
    assert step["ran_on"] == ("cpu" if cause else "npu")
    assert cause in step["cause"]
