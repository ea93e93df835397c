"""Models compile for AArch64, and run with a cross-built runtime under qemu-user."""

import json

import numpy as np
import pytest

from support import REPOSITORY, digits_example, tools

CROSS = ["-GNinja", "--toolchain", REPOSITORY / "cmake/aarch64-linux-gnu.cmake"]
QEMU = ["qemu-aarch64", "-L", "/usr/aarch64-linux-gnu"]


@pytest.fixture(scope="module")
def prefix(made_once):
    def make(folder):
        # Unoptimised and in few units, which only shortens the build.
        quick = ["-DCMAKE_BUILD_TYPE=None", "-DCMAKE_UNITY_BUILD=ON"]
        quick += ["-DCMAKE_UNITY_BUILD_BATCH_SIZE=0"]
        cmake = *tools.with_ccache(folder.parent), "cmake"
        tools.command(*cmake, REPOSITORY, "-B", folder, *CROSS, "-DNN_BUILD_COMPILER=OFF", *quick)
        tools.command(*cmake, "--build", folder)
        tools.command("cmake", "--install", folder, "--prefix", folder / "prefix")

    return made_once("aarch64", make) / "prefix"


def test_the_example_runs_and_falls_back(prefix, tmp_path):
    places = [f"-DCMAKE_PREFIX_PATH={prefix}", f"-DNN_COMPILE={tools.BUILD}/bin/nn-compile"]
    tools.command("cmake", digits_example.FOLDER, "-B", tmp_path, *CROSS, *places)
    tools.command("cmake", "--build", tmp_path)
    for options, fallbacks in ([], 0), (["--fail"], 2):
        output = tools.command(*QEMU, tmp_path / "digits", *options)
        assert f"The digit is {digits_example.LABEL}," in output
        assert output.count("fell back") == fallbacks


def test_a_crash_of_the_host_is_survived(prefix, compiled, tmp_path):
    options = "--target=aarch64-linux-gnu", "--devices", tools.SIM_CONV, "--policy", "per-op"
    np.save(tmp_path / "x.npy", digits_example.PIXELS)
    files = ["--input", tmp_path / "x.npy", "--output-dir", tmp_path]
    runner = [*QEMU, prefix / "bin/nn-run", compiled(digits_example.MODEL, *options), *files]
    assert "SIGSEGV" in tools.command(*runner, "--fault", "crash@0")
    digits_example.check([np.load(tmp_path / "output_0.npy")])


@pytest.mark.parametrize("name", ["resnet8_f32", "vww_mobilenet_int8"])
def test_neon_computes_the_goldens(prefix, golden, compiled, name, tmp_path):
    model = golden(name)
    library = compiled(model.path, "--target=aarch64-linux-gnu")
    files = ["--input", model.path.with_name("input_0.npy"), "--output-dir", tmp_path]
    report = tools.command(*QEMU, prefix / "bin/nn-run", library, "--json", *files)
    assert json.loads(report)["variant"] == "neon"
    model.check([np.load(tmp_path / "output_0.npy")])
