"""The wheel from scripts/wheel.sh, in a bare Debian 11 that has neither LLVM nor a C++ compiler."""

import os
import re
import shutil
import sys
import time
import zipfile

import numpy as np
import pytest

from support import REPOSITORY, digits_example, packages, tools

pytestmark = pytest.mark.long

PATH = "/opt/venv/bin:/usr/sbin:/usr/bin:/sbin:/bin"
OTHER_LIBRARIES = [
    ("x86_64-windows-gnu", "m.dll", b"MZ"),
    ("arm64-apple-macos", "m.dylib", b"\xcf\xfa\xed\xfe"),
    ("aarch64-linux-android", "m.so", b"\x7fELF"),
]
SCRIPT = """import nn_mlir, numpy
numpy.save("python.npy", nn_mlir.compile("model.tflite").run(numpy.load("input_0.npy"))[0])
try:
    nn_mlir.compile("model.tflite").run([1])
except nn_mlir.ArgumentError as error:
    print(error)
try:
    nn_mlir.load("input_0.npy")
except nn_mlir.Error as error:
    print(error)"""
PROGRAM = """#include "model.h"
#include <stdio.h>
int main(void) {
  static float x[MODEL_INPUT_0_ELEMENTS], y[MODEL_OUTPUT_0_ELEMENTS];
  nn_execution *execution;
  return !fread(x, sizeof x, 1, stdin) || nn_execution_for_model(&model_model, &execution) ||
         model_run(execution, x, y) || !fwrite(y, sizeof y, 1, stdout);
}"""


@pytest.fixture(scope="module")
def wheel():
    if not shutil.which("micromamba"):
        pytest.skip("scripts/wheel.sh needs micromamba")
    (path,) = REPOSITORY.glob("build/wheel/*.whl")
    return path


@pytest.fixture(scope="module")
def unpacked(wheel, tmp_path_factory):
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(folder := tmp_path_factory.mktemp("wheel"))
    return folder


def test_it_is_small_and_needs_only_glibc_2_28(wheel, unpacked):
    print(f"{wheel.stat().st_size / 1e6:.1f} MB")
    assert wheel.stat().st_size < 100e6
    assert "-cp311-abi3-manylinux_2_28_" in wheel.name
    files = [path for path in unpacked.rglob("*") if path.is_file()]
    programs = [path for path in files if path.read_bytes().startswith(b"\x7fELF")]
    assert {"nn-ask-driver", "nn-driver-host", "_runtime.abi3.so"} < {p.name for p in programs}
    for program in programs:
        text = tools.command("readelf", "--dynamic", "--version-info", program)
        assert max(map(int, re.findall(r"GLIBC_2\.(\d+)", text)), default=0) <= 28, program
        paths = "".join(re.findall(r"R(?:UN)?PATH.*\[(.*)\]", text))
        assert all(path.startswith("$ORIGIN") for path in paths.split(":") if path), program
        bundled = {each.name for each in programs if paths}
        for library in set(re.findall(r"NEEDED.*\[(.*)\]", text)) - bundled:
            assert re.match(r"ld-linux|lib(c|dl|gcc_s|m|pthread|rt)\.so", library), program


def test_it_works_from_a_plain_folder(wheel, tmp_path, monkeypatch):
    tools.command(sys.executable, "-m", "pip", "install", "--no-deps", "--target", tmp_path, wheel)
    monkeypatch.chdir(tmp_path)
    script = "import nn_mlir, sys; print(nn_mlir.compile(sys.argv[1]).inputs[0].name)"
    assert tools.command(sys.executable, "-c", script, digits_example.MODEL) == "pixels\n"


def test_the_runtime_builds_from_its_sources(unpacked, tmp_path):
    (source,) = unpacked.glob("*.data/data/share/nn-mlir/runtime")
    tools.command("cmake", "-GNinja", source, "-B", tmp_path, "-DCMAKE_BUILD_TYPE=None")
    tools.command("cmake", "--build", tmp_path)
    tools.command("cmake", "--install", tmp_path, "--prefix", tmp_path / "prefix")
    library = tools.compile_model(digits_example.MODEL, tmp_path / "m.so", *tools.NATIVE)
    runner = [tmp_path / "prefix/bin/nn-run"]
    digits_example.check(tools.run_model(library, [digits_example.PIXELS], runner=runner).outputs)


@pytest.mark.parametrize("preset", ["cortex-m4", "wasm"])
def test_a_preset_builds_from_its_sources(unpacked, preset, tmp_path):
    packages.need_debians("cross libraries")
    (source,) = unpacked.glob("*.data/data/share/nn-mlir/runtime")
    tools.command("cmake", "-GNinja", "-S", source, "--preset", preset, "-B", tmp_path)
    tools.command("cmake", "--build", tmp_path)
    tools.command("cmake", "--install", tmp_path, "--prefix", tmp_path / "prefix")
    assert "nn_execution_run" in tools.command("llvm-nm-22", tmp_path / "prefix/lib/libnnrt.a")


@pytest.mark.skipif(os.geteuid() != 0, reason="a chroot needs root")
def test_in_a_bare_system(wheel, golden, tmp_path):
    root, model = tmp_path / "root", golden("resnet8_f32")
    tools.command("debootstrap", "--variant=minbase", "bullseye", root)
    # It is not the Python that the wheel was built with.
    python = "--prefix", root / "opt/python", "--relocate-prefix", "/opt/python", "python=3.13"
    tools.command("micromamba", "create", "-qy", "-c", "conda-forge", *python, "pip")
    pip = root / "opt/python/bin/python3", "-m", "pip"
    tools.command(*pip, "download", "--dest", root / "wheels", wheel)
    home = shutil.copytree(model.path.parent, root / "home/user")

    def inside(script):
        place = "unshare", "--pid", "--fork", "--mount-proc", f"--root={root}", "--wd=/home/user"
        return tools.command(*place, "env", "-i", f"PATH={PATH}", "sh", "-ec", script)

    inside("/opt/python/bin/python3 -m venv /opt/venv")
    (home / "script.py").write_text(SCRIPT)
    start = time.perf_counter()
    refusals = inside("pip install -q --no-index --find-links /wheels nn-mlir; python script.py")
    print(f"installed, compiled and ran in {(seconds := time.perf_counter() - start):.1f} s")
    assert seconds < 60
    model.check([np.load(home / "python.npy")])
    assert "but got" in refusals
    assert "cannot open" in refusals

    devices = "--devices /opt/venv/share/nn-mlir/devices/sim-conv.json --policy per-op"
    run = f"nn-run model.tflite --input input_0.npy --compare output_0.npy {devices}"
    assert "fallback: step" in inside(f"{run} --fault crash@0")
    assert "nn.region" in inside("nn-translate --import-tflite model.tflite | nn-opt --nn-pipeline")

    for target, name, magic in OTHER_LIBRARIES:
        inside(f"nn-compile model.tflite --target {target} -o {name}")
        assert (home / name).read_bytes().startswith(magic)

    inside("apt-get install -qq -y --no-install-recommends gcc libc6-dev; ! command -v g++")
    (home / "main.c").write_text(PROGRAM)
    model.inputs[0].tofile(home / "x")
    for options in "", devices:
        start = time.perf_counter()
        inside(f"""nn-compile model.tflite -o model.o --header model.h {options}
            cc main.c model.o -I/opt/venv/include -L/opt/venv/lib -lnnrt -lm -pthread -ldl
            ./a.out <x >y""")
        print(f"compiled, linked and ran from C in {time.perf_counter() - start:.1f} s")
        model.check([np.fromfile(home / "y", "f4").reshape(model.outputs[0].shape)])

    # CMake finds the package through PATH, and a C++ program keeps its own library.
    inside("apt-get install -qq -y --no-install-recommends g++ make")
    tools.command(*pip, "download", "--dest", root / "wheels", "cmake")
    inside("""pip install -q --no-index --find-links /wheels cmake
        cmake /opt/venv/share/nn-mlir/runtime/examples/digits -B digits; cmake --build digits""")
    assert "fell back" in inside("digits/digits --fail")
    (home / "main.cpp").write_text(f"""#include <stdexcept>
        {PROGRAM.replace("{", '{ try { throw std::runtime_error("own"); } catch (...) {}', 1)}""")
    inside("""rm y; c++ main.cpp model.o -I/opt/venv/include -L/opt/venv/lib -lnnrt -pthread -ldl
        ./a.out <x >y""")
    model.check([np.fromfile(home / "y", "f4").reshape(model.outputs[0].shape)])
