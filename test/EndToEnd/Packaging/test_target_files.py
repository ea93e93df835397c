"""The files for Windows, Android, macOS and iOS are what those systems ask for."""

import re
from collections.abc import Callable
from pathlib import Path

import pytest

from support import onnx_text, tools
from support.onnx_text import floats

WINDOWS = ["x86_64-windows-gnu", "x86_64-windows-msvc"]
APPLE = ["arm64-apple-macos", "arm64-apple-ios"]
ANDROID = "aarch64-linux-android"
LIBRARIES = (
    dict.fromkeys(WINDOWS, "m.dll") | dict.fromkeys(APPLE, "m.dylib") | {ANDROID: "libm1.so"}
)
# The loop copies, which calls the C library.
MODEL = """g (float[N, 32] x, int64 count) => (float[N, 32] y) <bool yes = {1}> {
  y = Loop(count, yes, x) <body = pass (int64 i, bool on, float[N, 32] a)
      => (bool still, float[N, 32] b) { still = Identity(on) b = MatMul(a, w) }> }"""

Build = Callable[..., Path]


@pytest.fixture
def build(tmp_path: Path) -> Build:
    model = onnx_text.write(MODEL, tmp_path, w=floats(32, 32))
    return lambda target, name, *options: tools.compile_model(
        model, tmp_path / name, f"--target={target}", *options
    )


def read(path: Path, *parts: str) -> str:
    return tools.command("llvm-readobj-22", *parts, path)


def symbols(path: Path, *which: str) -> set[str]:
    return set(tools.command("llvm-nm-22", "--just-symbol-name", *which, path).split())


@pytest.mark.parametrize("target", LIBRARIES)
@pytest.mark.long(unless=lambda target: target in (WINDOWS[0], APPLE[0]))
def test_an_object_has_vector_code_and_one_symbol(target: str, build: Build) -> None:
    path = build(target, "m.o")
    own = {name for name in symbols(path, "-g", "--defined-only") if "@" not in name}
    assert own == {"_model_model" if target in APPLE else "model_model"}
    code = tools.command("llvm-objdump-22", "-d", path)
    kind = "coff-x86-64" if target in WINDOWS else "mach-o arm64" if target in APPLE else "elf64"
    assert f"file format {kind}" in code
    if target in WINDOWS:
        assert re.search(r"vfmadd\w+ps.*ymm", code)
        # Windows' own convention keeps these registers, and unwinds by tables.
        assert "SAVE_XMM128 reg=XMM6" in read(path, "--unwind")
    else:
        assert re.search(r"fmla.*4s", code)
        # It belongs to the system.
        assert not re.search(r"\b[xw]18\b", code)


@pytest.mark.parametrize("target", LIBRARIES)
@pytest.mark.long
def test_a_library_is_the_same_each_time(target: str, build: Build) -> None:
    first = build(target, LIBRARIES[target]).read_bytes()
    assert build(target, LIBRARIES[target]).read_bytes() == first


@pytest.mark.parametrize("target", WINDOWS)
@pytest.mark.long(unless=lambda target: target == WINDOWS[1])
def test_a_dll_needs_only_what_windows_has(target: str, build: Build) -> None:
    path = build(target, "m.dll")
    assert re.findall(r"Name: (\S+)", read(path, "--coff-exports")) == ["model_model"]
    assert re.findall(r"Name: (\S+)", read(path, "--coff-imports")) == ["msvcrt.dll"]


def test_an_android_library_has_pages_of_16_kb_and_names_libc(build: Build) -> None:
    path = build(ANDROID, "libm1.so")
    text = read(path, "--elf-output-style=GNU", "--segments", "--dynamic")
    loads = [line.split() for line in re.findall(r"LOAD (.*)", text)]
    assert len(loads) > 2
    for offset, address, *_, alignment in loads:
        assert int(alignment, 16) == 16384
        assert (int(address, 16) - int(offset, 16)) % 16384 == 0
    _, address, _, _, size, *_ = re.findall(r"GNU_RELRO (.*)", text)[0].split()
    assert (int(address, 16) + int(size, 16)) % 16384 == 0
    assert re.findall(r"\((NEEDED|SONAME)\).*\[(.*)\]", text) == [
        ("NEEDED", "libc.so"),
        ("SONAME", "libm1.so"),
    ]
    assert symbols(path, "-D", "-u") == {"memcpy"}


@pytest.mark.parametrize(
    ("target", "platform", "version"),
    [
        ("arm64-apple-macos", "macos", "11.0"),
        ("arm64-apple-ios", "ios", "14.0"),
        ("arm64-apple-ios17.4-simulator", "iossim", "17.4"),
    ],
)
@pytest.mark.long(unless=lambda platform: platform == "ios")
def test_a_dylib_is_signed_and_names_its_system(
    target: str, platform: str, version: str, build: Build
) -> None:
    path = build(target, "m.dylib")
    text = tools.command("llvm-objdump-22", "--macho", "--private-headers", path)
    assert re.search(rf"platform {platform}\w*\n.*\n *minos {version}\n", text)
    assert re.findall(r"^ +name (\S+)", text, re.M) == [
        "@rpath/m.dylib",
        "/usr/lib/libSystem.B.dylib",
    ]
    assert "LC_CODE_SIGNATURE" in text
    assert symbols(path, "-g", "--defined-only") == {"_model_model"}


@pytest.mark.parametrize(
    "target", ["arm64e-apple-macos", "x86_64-pc-cygwin", "aarch64-windows-msvc"]
)
def test_a_neighbouring_target_is_refused(target: str, build: Build) -> None:
    with pytest.raises(tools.CommandError, match="is not supported"):
        build(target, "m.o")
