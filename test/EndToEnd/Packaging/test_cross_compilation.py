"""Models compile for AArch64, and run with a cross-built runtime under qemu-user."""

import numpy as np
import pytest

from support import digits_example, goldens, tools
from support.cross import CROSS, QEMU


def test_the_example_runs_and_falls_back(arm_prefix, tmp_path):
    places = [f"-DCMAKE_PREFIX_PATH={arm_prefix}", f"-DNN_COMPILE={tools.BUILD}/bin/nn-compile"]
    tools.command("cmake", digits_example.FOLDER, "-B", tmp_path, *CROSS, *places)
    tools.command("cmake", "--build", tmp_path)
    for options, fallbacks in ([], 0), (["--fail"], 2):
        output = tools.command(*QEMU, tmp_path / "digits", *options)
        assert f"The digit is {digits_example.LABEL}," in output
        assert output.count("fell back") == fallbacks


def test_a_crash_of_the_host_is_survived(arm_prefix, compiled, tmp_path):
    options = "--target=aarch64-linux-gnu", "--devices", tools.SIM_CONV, "--policy", "per-op"
    np.save(tmp_path / "x.npy", digits_example.PIXELS)
    files = ["--input", tmp_path / "x.npy", "--output-dir", tmp_path]
    runner = [*QEMU, arm_prefix / "bin/nn-run", compiled(digits_example.MODEL, *options), *files]
    assert "SIGSEGV" in tools.command(*runner, "--fault", "crash@0")
    digits_example.check([np.load(tmp_path / "output_0.npy")])


MODELS = goldens.model_names() if goldens.MANIFEST.exists() else ["resnet8_f32"]


@pytest.mark.long(unless=lambda name: name in ("resnet8_f32", "vww_mobilenet_int8"))
@pytest.mark.parametrize("name", MODELS)
def test_a_portable_object_computes_the_goldens_on_each_cpu(arm_prefix, golden, compiled, name):
    model = golden(name)
    library = compiled(model.path, "--target=aarch64-linux-gnu")
    code = tools.command("llvm-objdump-22", "-d", "--mattr=+i8mm,+dotprod", library)
    assert "smmla" in code or name != "vww_mobilenet_int8"
    # A lone row gains nothing from i8mm.
    best = "i8mm" if "smmla" in code else "dotprod"
    variants = (
        {"cortex-a72": "neon", "neoverse-n1": "dotprod", "max": best}
        if "sdot" in code
        else {"max": "neon"}
    )
    for cpu, variant in variants.items():
        runner = [*QEMU, "-cpu", cpu, arm_prefix / "bin/nn-run"]
        run = tools.run_model(library, model.inputs, runner=runner)
        assert run.report["variant"] == variant
        model.check(run.outputs)
