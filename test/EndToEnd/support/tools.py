"""Runs nn-mlir's tools, from $NN_BUILD_DIR or else from build/."""

import json
import os
import subprocess
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from support import REPOSITORY, Array
from support.fork_server import ForkServer

BUILD = Path(os.environ.get("NN_BUILD_DIR", REPOSITORY / "build")).resolve()
SIM_CONV = REPOSITORY / "examples/devices/sim-conv.json"

# Tests that spell these alike share what they compile.
NATIVE = ("--cpu", "native")
SPLIT = (*NATIVE, "--devices", SIM_CONV, "--policy", "per-op")
ALL_ON_SIM = (*NATIVE, "--devices", SIM_CONV.with_name("sim-all.json"), "--policy", "per-op")

Argument = str | int | Path

# By tool. conftest.py starts them.
servers: dict[str, ForkServer] = {}


class CommandError(Exception):
    def __init__(self, process: subprocess.CompletedProcess[str]) -> None:
        super().__init__(
            f"{' '.join(process.args)}\nexit status {process.returncode}\n{process.stderr}"
        )
        self.status = process.returncode
        self.stderr = process.stderr


def _output_of(process: subprocess.CompletedProcess[str]) -> str:
    if process.returncode != 0:
        raise CommandError(process)
    return process.stdout


def command(*arguments: Argument) -> str:
    """Returns the standard output, or raises CommandError."""
    process = subprocess.run(
        [str(argument) for argument in arguments],
        capture_output=True,
        text=True,
        errors="replace",
        timeout=600,
    )
    return _output_of(process)


def tool(name: str, *arguments: Argument) -> str:
    words = [str(word) for word in (BUILD / "bin" / name, *arguments)]
    if name in servers and servers[name].has_our_environment():
        return _output_of(servers[name].run(words))
    return command(*words)


def compile_model(model: Path, output: Path, *options: Argument) -> Path:
    tool("nn-compile", model, "-o", output, *options)
    return output


def link_program(output: Path, *arguments: Argument) -> Path:
    """Builds a C program with the system's compiler and the runtime, as a user would."""
    flags = ["-std=c11", "-Wall", "-Wextra", "-Werror", f"-I{REPOSITORY / 'include'}"]
    command("cc", *flags, *arguments, BUILD / "lib/libnnrt.a", "-lstdc++", "-lm", "-o", output)
    return output


@dataclass(frozen=True)
class Run:
    outputs: list[Array]
    report: dict[str, Any]


def run_model(
    model: Path,
    inputs: Sequence[Array],
    *options: Argument,
    runner: Sequence[Argument] | None = None,
) -> Run:
    """Runs a source model or a compiled .so in nn-run, which `runner` may start."""
    if model.suffix != ".so" and not options:
        return compile_and_run(model, inputs)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        arguments: list[Argument] = [model, "--json", "--output-dir", folder, *options]
        for index, values in enumerate(inputs):
            path = folder / f"input_{index}.npy"
            np.save(path, values)
            arguments += ["--input", path]
        report = json.loads(command(*runner, *arguments) if runner else tool("nn-run", *arguments))
        count = len(list(folder.glob("output_*.npy")))
        return Run([np.load(folder / f"output_{index}.npy") for index in range(count)], report)


def compile_and_run(model: Path, inputs: Sequence[Array], *options: Argument) -> Run:
    """As nn-run would with these options of nn-compile, which starts quicker from here."""
    cpu = () if "--cpu" in options else NATIVE
    with tempfile.TemporaryDirectory() as folder:
        return run_model(compile_model(model, Path(folder, "model.so"), *cpu, *options), inputs)


def with_ccache(base: Path) -> list[Argument]:
    """Goes before a command that builds with CMake in `base`, whose name differs in each run."""
    return [
        "env",
        f"CCACHE_BASEDIR={base}",
        "CCACHE_NOHASHDIR=1",
        "CMAKE_CXX_COMPILER_LAUNCHER=ccache",
    ]
