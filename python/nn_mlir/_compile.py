"""Runs nn-compile as a child, so that LLVM stays out of the caller's process."""

import os
import subprocess
import tempfile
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


def compile(
    path: StrPath,
    *,
    output: StrPath | None = None,
    devices: StrPath | None = None,
    policy: Literal["cost", "per-op"] | None = None,
    preference: Literal["fast", "sustained", "low-power"] | None = None,
    pin: Mapping[str, str] | None = None,
    keep_off: Mapping[str, str] | None = None,
    cpu: str | None = None,
    precision: Literal["float32", "bfloat16", "float16"] | None = None,
    signature: str | None = None,
    input_shapes: Mapping[str, Sequence[int | None]] | None = None,
    input_values: Mapping[str, ArrayLike] | None = None,
    separate_weights: bool = False,
    **options: Unpack[RunOptions],
) -> Model:
    """Compiles a .tflite, .onnx or .mlir file, and loads the result.

    `output` is a .so file to keep for `load`. The keywords after it are nn-compile's options.
    """
    check_options(options)
    if output is not None and Path(output).suffix != ".so":
        raise ArgumentError(f"output must end in .so, not be '{output}'")
    single = {
        "devices": devices and os.fspath(devices),
        "policy": policy,
        "preference": preference,
        "cpu": cpu,
        "precision": precision,
        "signature": signature,
    }
    keyed = {
        "pin": pin or {},
        "keep-off": keep_off or {},
        "input-shape": {name: shape_text(shape) for name, shape in (input_shapes or {}).items()},
        "input-value": {name: _elements_text(each) for name, each in (input_values or {}).items()},
    }
    flags = [f"--{flag}={value}" for flag, value in single.items() if value]
    flags += [f"--{flag}={k}={v}" for flag, pairs in keyed.items() for k, v in pairs.items()]
    flags += ["--separate-weights"] * separate_weights

    # A loaded model no longer needs its files.
    with tempfile.TemporaryDirectory() as folder:
        library = os.fspath(output or Path(folder, "model.so"))
        compiler = subprocess.run(
            [_COMPILER, f"-o={library}", *flags, "--", os.fspath(path)],
            capture_output=True,
            text=True,
            errors="replace",
        )
        if compiler.returncode != 0:
            raise CompileError(
                compiler.stderr.strip() or f"nn-compile ended with status {compiler.returncode}"
            )
        return Model(library, **options)
