"""The runtime builds for macOS and iOS with zig. Nothing here can run it."""

import re
import sys
from importlib import resources
from pathlib import Path

import pytest

from Packaging.test_target_files import symbols
from support import cross, digits_example, tools

# Zig first builds a C++ library, which takes minutes.
pytestmark = pytest.mark.long


def toolchain(system: str) -> list[tools.Argument]:
    zig = Path(sys.executable).with_name("python-zig")
    return [*cross.use_toolchain(f"arm64-apple-{system}"), f"-DNN_ZIG={zig}"]


def test_the_example_links_for_macos(made_once, tmp_path):
    prefix = made_once("macos", lambda to: cross.install(to, toolchain("macos"))) / "prefix"
    cross.build_project(digits_example.FOLDER, tmp_path, prefix, *toolchain("macos"))
    for program in tmp_path / "digits", prefix / "bin/nn-run":
        assert "Mach-O 64-bit arm64 executable" in tools.command("file", program)
        assert (prefix / "bin/nn-driver-host").read_bytes() in program.read_bytes()
    assert {"_digits_model", "_nn_driver_sim"} <= symbols(tmp_path / "digits", "--defined-only")


def test_the_runtime_for_ios_calls_only_public_functions(made_once):
    prefix = made_once("ios", lambda to: cross.install(to, toolchain("ios"))) / "prefix"
    archive = prefix / "lib/libnnrt.a"
    headers = tools.command("llvm-objdump-22", "--macho", "--private-headers", archive)
    assert set(re.findall(r"platform (\w+)", headers)) == {"ios"}
    needed = symbols(archive, "-u") - symbols(archive, "--defined-only")
    assert not {name for name in needed if "2nn7runtime" in name or name.startswith("_nn_")}
    # Those of C++ and of its linker aside.
    calls = {name for name in needed if not re.match(r"__Z|___cxa_|___gxx_|___dso_|.*:$", name)}
    system = resources.files("ziglang").joinpath("lib/libc/darwin/libSystem.tbd").read_text()
    assert len(calls) > 50
    assert calls <= set(re.findall(r"[\w$]+", system))
    assert not {name for name in calls if re.match(r"_proc_|___ulock", name)}
