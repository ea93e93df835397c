"""The runtime and nn-run for other targets. AArch64's run under qemu-user."""

from collections.abc import Sequence
from pathlib import Path

from support import REPOSITORY, packages, tools

CROSS: list[tools.Argument] = [
    "-GNinja",
    "--toolchain",
    REPOSITORY / "cmake/aarch64-linux-gnu.cmake",
]
QEMU = ["qemu-aarch64", "-L", "/usr/aarch64-linux-gnu"]


def use_toolchain(name: str) -> list[tools.Argument]:
    return ["-GNinja", "--toolchain", REPOSITORY / f"cmake/{name}.cmake"]


ARMV7 = use_toolchain("armv7-linux-gnueabihf")
ARMV7_QEMU = ["qemu-arm", "-cpu", "cortex-a9", "-L", "/usr/arm-linux-gnueabihf"]


def build_project(source: Path, folder: Path, prefix: Path, *toolchain: tools.Argument) -> Path:
    """A user's project, against the runtime in `prefix`."""
    places = [f"-DCMAKE_PREFIX_PATH={prefix}", f"-DNN_COMPILE={tools.BUILD}/bin/nn-compile"]
    tools.command("cmake", source, "-B", folder, *toolchain, *places)
    tools.command("cmake", "--build", folder)
    return folder


def install(folder: Path, toolchain: Sequence[tools.Argument] = tuple(CROSS)) -> None:
    """Into its `prefix`."""
    packages.need_debians("cross libraries and qemu-user")
    # Unoptimised and in few units, which only shortens the build.
    quick = [
        "-DCMAKE_BUILD_TYPE=None",
        "-DCMAKE_UNITY_BUILD=ON",
        "-DCMAKE_UNITY_BUILD_BATCH_SIZE=0",
    ]
    cmake = *tools.with_ccache(folder.parent), "cmake"
    tools.command(*cmake, REPOSITORY, "-B", folder, *toolchain, "-DNN_BUILD_COMPILER=OFF", *quick)
    tools.command(*cmake, "--build", folder)
    tools.command("cmake", "--install", folder, "--prefix", folder / "prefix")
