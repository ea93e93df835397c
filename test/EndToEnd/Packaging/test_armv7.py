"""32-bit Arm Linux has the whole runtime, under qemu-user."""

import pytest

from support import cross, digits_example, goldens, tools

TARGET = "--target=armv7-linux-gnueabihf"
MODELS = goldens.model_names() if goldens.MANIFEST.exists() else ["kws_dscnn_int8"]


@pytest.mark.long(unless=lambda name: name == "kws_dscnn_int8")
@pytest.mark.parametrize("name", MODELS)
def test_a_model_matches_its_goldens(name, armv7_prefix, golden, compiled):
    model = golden(name)
    runner = [*cross.ARMV7_QEMU, armv7_prefix / "bin/nn-run"]
    run = tools.run_model(compiled(model.path, TARGET), model.inputs, runner=runner)
    assert run.report["variant"] == "neon32"
    model.check(run.outputs)


@pytest.mark.long
def test_the_example_runs_and_falls_back(armv7_prefix, tmp_path):
    cross.build_project(digits_example.FOLDER, tmp_path, armv7_prefix, *cross.ARMV7)
    output = tools.command(*cross.ARMV7_QEMU, tmp_path / "digits", "--fail")
    assert f"The digit is {digits_example.LABEL}," in output
    assert output.count("fell back") == 2


@pytest.mark.long
@pytest.mark.parametrize(
    ("option", "cause"),
    [("--burst", ""), ("--fault=crash@0", "SIGSEGV"), ("--fault=hang@0", "deadline passed")],
)
def test_a_driver_is_isolated(option, cause, armv7_prefix, compiled):
    library = compiled(digits_example.MODEL, TARGET, "--devices", tools.SIM_CONV, "--policy=per-op")
    runner = [*cross.ARMV7_QEMU, armv7_prefix / "bin/nn-run"]
    run = tools.run_model(library, [digits_example.PIXELS], option, runner=runner)
    digits_example.check(run.outputs)
    step = run.report["steps"][0]
    assert step["ran_on"] == ("cpu" if cause else "npu")
    assert cause in step["cause"]
