"""Links models for WebAssembly, and runs them in Node."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from support import Array, cross, tools

TOOLCHAIN = cross.use_toolchain("wasm32-wasi")


def install(folder: Path) -> None:
    cross.install(folder, TOOLCHAIN)


def link(model: Path, folder: Path, prefix: Path) -> Path:
    """Gives the module, beside which the loader lies."""
    folder.mkdir(exist_ok=True)
    (folder / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.25)\nproject(test C)\nfind_package(nn-mlir REQUIRED)\n"
        f'nn_add_wasm_module(model MODEL "{model}")\n'
    )
    (folder / "package.json").write_text('{"type": "module"}')
    return cross.build_project(folder, folder / "build", prefix, *TOOLCHAIN) / "model.wasm"


def run(module: Path, inputs: Sequence[Array], **job: Any) -> tools.Run:
    """`job` has more fields for run_module.mjs."""
    folder = module.parent
    for index, values in enumerate(inputs):
        values.tofile(folder / f"input_{index}")
    job["inputs"] = [{"type": values.dtype.name, "shape": values.shape} for values in inputs]
    script = Path(__file__).with_name("run_module.mjs")
    report = json.loads(tools.command("node", script, module, json.dumps(job)))
    outputs = [
        np.fromfile(folder / f"output_{index}", output["type"]).reshape(output["shape"])
        for index, output in enumerate(report["outputs"])
    ]
    return tools.Run(outputs, report)
