"""An installed nn-mlir serves CMake, pkg-config and dpkg, with no need of the checkout."""

import re
import shlex
import shutil

import pytest

from support import REPOSITORY, digits_example, packages, tools

ANSWER = f"The digit is {digits_example.LABEL},"


@pytest.fixture
def example(tmp_path):
    for name in "digits", "devices":
        shutil.copytree(REPOSITORY / "examples" / name, tmp_path / "my project é" / name)
    return tmp_path / "my project é/digits"


def test_cmake_builds_the_example_and_follows_its_model(installed, example, tmp_path):
    build = tmp_path / "build it"
    tools.command("cmake", "-GNinja", example, "-B", build, f"-DCMAKE_PREFIX_PATH={installed}")
    assert "Compiling the model" in tools.command("cmake", "--build", build)
    assert ANSWER in tools.command(build / "digits")
    assert "fell back" in tools.command(build / "digits", "--fail")
    assert "no work to do" in tools.command("cmake", "--build", build)
    for source in example / "digits.tflite", example / "../devices/sim-conv.json":
        source.touch()
        assert "Compiling the model" in tools.command("cmake", "--build", build)


def test_the_plugin_builds_and_runs_in_nn_opt(installed, tmp_path):
    packages.need_debians("MLIR and dpkg")
    source = shutil.copytree(REPOSITORY / "examples/plugin", tmp_path / "my plug-in")
    tools.command("cmake", "-GNinja", source, "-B", tmp_path, f"-DCMAKE_PREFIX_PATH={installed}")
    tools.command("cmake", "--build", tmp_path)
    printed = tools.command(
        installed / "bin/nn-opt",
        source / "input.mlir",
        f"--load-pass-plugin={tmp_path}/libuse-rsqrt.so",
        "--pass-pipeline=builtin.module(use-rsqrt,cse)",
    )
    assert re.findall(r"nn\.\w+", printed) == ["nn.rsqrt", "nn.mul"]


def test_the_dialects_tablegen_files_are_whole(installed):
    packages.need_debians("MLIR and dpkg")
    llvm, include = "/usr/lib/llvm-22", installed / "include"
    options = [f"-I{llvm}/include", f"-I{include}", "-gen-op-decls"]
    printed = tools.command(f"{llvm}/bin/mlir-tblgen", include / "nn/Dialect/IR/Ops.td", *options)
    assert "class Conv2DOp" in printed


def test_pkg_config_gives_the_flags(installed, example, monkeypatch):
    monkeypatch.chdir(example)
    # pkg-config escapes each byte of an accent, which a shell takes and shlex does not.
    (example / "prefix").symlink_to(installed)
    monkeypatch.setenv("PKG_CONFIG_PATH", "prefix/lib/pkgconfig")
    options = ["-o", "digits.o", "--name", "digits", "--header", "digits.h"]
    tools.command(installed / "bin/nn-compile", "digits.tflite", *options)
    flags = shlex.split(tools.command("pkg-config", "--cflags", "--libs", "nn-mlir"))
    tools.command("cc", "main.c", "digits.o", *flags, "-o", "digits")
    assert ANSWER in tools.command("./digits")


def test_the_nnapi_library_finds_its_compiler(installed, tmp_path, monkeypatch):
    """Only nn-compile can tell it of the device in the file."""
    monkeypatch.setenv("NN_DEVICES", str(tools.SIM_CONV))
    (tmp_path / "app.c").write_text("""#include "nn/NNAPI/NeuralNetworks.h"
        #include "nn/NNAPI/hooks.h"
        #include <stdio.h>
        int main(void) {
          ANeuralNetworksDevice *device;
          const char *name;
          uint32_t count = 0;
          ANeuralNetworks_getDeviceCount(&count);
          for (uint32_t i = 0; i < count; ++i)
            if (!ANeuralNetworks_getDevice(i, &device) &&
                !ANeuralNetworksDevice_getName(device, &name))
              puts(name);
        }""")
    places = [f"-I{installed}/include", f"-L{installed}/lib", f"-Wl,-rpath,{installed}/lib"]
    tools.command("cc", tmp_path / "app.c", *places, "-lneuralnetworks", "-o", tmp_path / "app")
    assert "npu" in tools.command(tmp_path / "app").split()


def test_nothing_installed_points_into_the_checkout(installed):
    programs = list(installed.glob("bin/*"))
    assert len(programs) == 9
    for program in [*programs, installed / "lib/libneuralnetworks.so"]:
        assert str(REPOSITORY) not in tools.command("readelf", "--dynamic", program)
    for file in [*installed.rglob("*.cmake"), *installed.rglob("*.pc")]:
        assert str(REPOSITORY) not in file.read_text()


@pytest.mark.long
def test_the_deb_names_its_libraries_and_runs_a_model(tmp_path):
    packages.need_debians("MLIR and dpkg")
    settings = ["--config", tools.BUILD / "CPackConfig.cmake", "-B", tmp_path]
    tools.command("cpack", *settings, "-D", "CPACK_DEBIAN_COMPRESSION_TYPE=gzip")
    (package,) = tmp_path.glob("nn-mlir_*.deb")
    depends = re.findall(r"[\w+.-]+", tools.command("dpkg-deb", "--field", package, "Depends"))
    tools.command("dpkg-deb", "--extract", package, tmp_path / "root")
    programs = tmp_path / "root/usr/bin"
    needed = re.findall(r"NEEDED +(\S+)", tools.command("objdump", "-p", programs / "nn-compile"))
    assert any("MLIR" in library for library in needed)
    for library in needed:
        owners = re.findall(r"^[^:,]+", tools.command("dpkg", "-S", f"*/{library}"), re.MULTILINE)
        assert set(owners) & set(depends), library
    devices = programs / "../share/nn-mlir/devices/sim-conv.json"
    options = ["--devices", devices, "--policy", "per-op", "--no-fallback"]
    assert "2 on devices" in tools.command(programs / "nn-run", digits_example.MODEL, *options)
