"""The GPU drivers, with a shim in front of the vendor's library that watches and misleads them."""

import collections
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pytest

from Kernels import isas
from support import REPOSITORY, Array, packages, tools
from support.runtime import Execution, Runtime

NEEDS_CUDA = pytest.mark.skipif(not Path("/dev/nvidiactl").exists(), reason="no NVIDIA GPU")
DRIVERS = ["vulkan", "opencl", pytest.param("cuda", marks=NEEDS_CUDA)]
# A software device may take minutes over a large step.
PATIENT = "--no-fallback", "--step-timeout-ms=0"
LIBRARIES = {"vulkan": "libvulkan.so.1", "opencl": "libOpenCL.so.1"}


def build_shims(folder: Path) -> None:
    packages.need_debians("lavapipe and PoCL")
    folder.mkdir(exist_ok=True)
    for driver, name in LIBRARIES.items():
        real = Path(tools.command("cc", f"-print-file-name={name}").strip()).resolve()
        source = Path(__file__).with_name(f"{driver}_shim.c")
        flags = "-shared", "-fPIC", f'-DREAL_LIBRARY="{real}"'
        tools.command("cc", *flags, source, "-o", folder / name)


class Gpu:
    def __init__(self, driver: str, shims: Path, log: Path, patch: pytest.MonkeyPatch) -> None:
        self.driver, self.log, self.patch = driver, log, patch
        self.devices = REPOSITORY / f"examples/devices/{driver}.json"
        log.write_text("")
        patch.setenv("LD_LIBRARY_PATH", str(shims), prepend=":")
        patch.setenv("GPU_SHIM_LOG", str(log))
        # With AVX-512, the LLVM 15 in Debian's PoCL aborts on some valid kernels.
        if "avx512f" in isas.host_flags():
            patch.setenv("POCL_KERNELLIB_NAME", "avx2")
            patch.setenv("POCL_LLVM_CPU_NAME", "haswell")

    @property
    def options(self) -> tuple[tools.Argument, ...]:
        return *tools.NATIVE, "--devices", self.devices, "--policy", "per-op"

    def set_options(self, **options: object) -> None:
        machine = json.loads(self.devices.read_text())
        machine["devices"][0]["options"] = options
        self.devices = self.log.with_name("devices.json")
        self.devices.write_text(json.dumps(machine))

    def pretend(self, words: str) -> None:
        self.patch.setenv("GPU_SHIM_DEVICE", words)

    def fail(self, function: str, error: int) -> None:
        self.patch.setenv("GPU_SHIM_FAIL", function)
        self.patch.setenv("GPU_SHIM_ERROR", str(error))

    def logged(self, kind: str) -> list[str]:
        lines = (line.partition(" ") for line in self.log.read_text().splitlines())
        return [text for first, _, text in lines if first == kind]

    def calls(self) -> collections.Counter[str]:
        return collections.Counter(self.logged("call"))

    def build(self, model: Path, *options: tools.Argument) -> Path:
        return tools.compile_model(model, self.log.with_name("gpu.so"), *self.options, *options)

    def run(self, model: Path, inputs: Sequence[Array], *options: tools.Argument) -> tools.Run:
        """The results are the device's own, since nothing checks them or falls back."""
        library = model if model.suffix == ".so" else self.build(model, *options)
        return tools.run_model(library, inputs, *PATIENT, "--no-result-checks")

    def start(self, runtime: Runtime, library: Path) -> Execution:
        """The same, for several runs."""
        return Execution(runtime, library, fallback=False, checks=False, deadlines=False)


def ops_on_cpu(report: dict[str, Any]) -> set[str]:
    return {op for step in report["steps"] if step["ran_on"] == "cpu" for op in step["ops"]}
