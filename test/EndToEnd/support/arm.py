"""The runtime and nn-run for AArch64, which run under qemu-user."""

from pathlib import Path

from support import REPOSITORY, tools

CROSS: list[tools.Argument] = [
    "-GNinja",
    "--toolchain",
    REPOSITORY / "cmake/aarch64-linux-gnu.cmake",
]
QEMU = ["qemu-aarch64", "-L", "/usr/aarch64-linux-gnu"]


def install(folder: Path) -> None:
    """Into its `prefix`."""
    # Unoptimised and in few units, which only shortens the build.
    quick = [
        "-DCMAKE_BUILD_TYPE=None",
        "-DCMAKE_UNITY_BUILD=ON",
        "-DCMAKE_UNITY_BUILD_BATCH_SIZE=0",
    ]
    cmake = *tools.with_ccache(folder.parent), "cmake"
    tools.command(*cmake, REPOSITORY, "-B", folder, *CROSS, "-DNN_BUILD_COMPILER=OFF", *quick)
    tools.command(*cmake, "--build", folder)
    tools.command("cmake", "--install", folder, "--prefix", folder / "prefix")
