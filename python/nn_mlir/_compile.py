"""Runs nn-compile as a child, so that LLVM stays out of the caller's process."""

import os
import subprocess
import tempfile
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Literal, Unpack

import numpy as np
from numpy.typing import ArrayLike

from ._model import Model
from ._options import RunOptions, StrPath, check_options
from ._runtime import ArgumentError, Error
from ._tensors import shape_text

_COMPILER = Path(__file__).with_name("bin") / "nn-compile"


class CompileError(Error):
    """Its text is the compiler's, with a line for each cause."""


def _elements_text(value: ArrayLike) -> str:
    return ",".join(str(element).lower() for element in np.ravel(value).tolist())


def _list_files(path: StrPath | Sequence[StrPath] | Mapping[str, StrPath]) -> list[str]:
    if isinstance(path, Mapping):
        return [f"{entry}={os.fspath(file)}" for entry, file in path.items()]
    return [os.fspath(file) for file in ([path] if isinstance(path, str | os.PathLike) else path)]


def compile(
    path: StrPath | Sequence[StrPath] | Mapping[str, StrPath],
    *,
    output: StrPath | None = None,
    devices: StrPath | None = None,
    policy: Literal["cost", "per-op"] | None = None,
    preference: Literal["fast", "sustained", "low-power"] | None = None,
    max_plans: int | None = None,
    pin: Mapping[str, str] | None = None,
    keep_off: Mapping[str, str] | None = None,
    cpu: str | None = None,
    precision: Literal["float32", "bfloat16", "float16"] | None = None,
    signature: str | None = None,
    input_shapes: Mapping[str, Sequence[int | None]] | None = None,
    input_values: Mapping[str, ArrayLike] | None = None,
    state: Mapping[str, str] | None = None,
    drop_outputs: Sequence[str] = (),
    last_position: Sequence[str] = (),
    separate_weights: bool = False,
    **options: Unpack[RunOptions],
) -> Model:
    """Compiles a .tflite, .onnx or .mlir file, and loads the result.

    Several files, in a list or under their names, become the model's entries.
    `output` is a .so file to keep for `load`. The keywords after it are nn-compile's options.
    """
    check_options(options)
    if output is not None and Path(output).suffix != ".so":
        raise ArgumentError(f"output must end in .so, not be '{output}'")
    single = {
        "devices": devices and os.fspath(devices),
        "policy": policy,
        "preference": preference,
        "max-plans": None if max_plans is None else str(max_plans),
        "cpu": cpu,
        "precision": precision,
        "signature": signature,
    }
    keyed = {
        "state": state or {},
        "driver": {name: os.fspath(file) for name, file in options.get("drivers", {}).items()},
        "pin": pin or {},
        "keep-off": keep_off or {},
        "input-shape": {name: shape_text(shape) for name, shape in (input_shapes or {}).items()},
        "input-value": {name: _elements_text(each) for name, each in (input_values or {}).items()},
    }
    flags = [f"--{flag}={value}" for flag, value in single.items() if value]
    flags += [f"--{flag}={k}={v}" for flag, pairs in keyed.items() for k, v in pairs.items()]
    for flag, names in ("drop-output", drop_outputs), ("last-position", last_position):
        flags += [f"--{flag}={name}" for name in ([names] if isinstance(names, str) else names)]
    flags += ["--separate-weights"] * separate_weights

    # A loaded model no longer needs its files.
    with tempfile.TemporaryDirectory() as folder:
        library = os.fspath(output or Path(folder, "model.so"))
        compiler = subprocess.run(
            [_COMPILER, f"-o={library}", *flags, "--", *_list_files(path)],
            capture_output=True,
            text=True,
            errors="replace",
        )
        if compiler.returncode != 0:
            raise CompileError(
                compiler.stderr.strip() or f"nn-compile ended with status {compiler.returncode}"
            )
        if notes := compiler.stderr.strip():
            warnings.warn(notes, stacklevel=2)
        return Model(library, **options)
