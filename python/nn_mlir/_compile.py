"""`compile`, which turns its keywords into nn-compile's options."""

import os
import re
import sys
import tempfile
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, Unpack

import numpy as np
from numpy.typing import ArrayLike

from ._cache import default_folder
from ._job import Job, export
from ._model import Model
from ._options import RunOptions, StrPath, check_options
from ._runtime import ArgumentError
from ._tensors import shape_text


def _elements_text(value: ArrayLike) -> str:
    return ",".join(str(element).lower() for element in np.ravel(value).tolist())


def _list_files(model: Any) -> list[str]:
    if isinstance(model, Mapping):
        return [f"{entry}={os.fspath(file)}" for entry, file in model.items()]
    return [
        os.fspath(file)
        for file in (
            model if isinstance(model, Sequence) and not isinstance(model, str) else [model]
        )
    ]


def _is_from_torch(model: Any) -> bool:
    torch = sys.modules.get("torch")
    return bool(torch and isinstance(model, torch.nn.Module | torch.export.ExportedProgram))


def _check_examples(model: Any, example_inputs: Any, dynamic_shapes: Any) -> None:
    if _is_from_torch(model) and isinstance(model, sys.modules["torch"].nn.Module):
        if example_inputs is None:
            raise ArgumentError("a module needs example_inputs, such as (torch.zeros(1, 8),)")
    elif dynamic_shapes is not None:
        raise ArgumentError("dynamic_shapes is for a PyTorch module; a file takes input_shapes")


def compile(
    model: Any,
    example_inputs: Any = None,
    *,
    dynamic_shapes: Any = None,
    output: StrPath | None = None,
    report: StrPath | None = None,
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
    keep_tensors: bool | Literal["fed"] = False,
    cache: bool | StrPath = True,
    cache_size: int = 4 << 30,
    progress: bool | None = None,
    **options: Unpack[RunOptions],
) -> Model:
    """Compiles a model's file, or a PyTorch module or exported program, and loads the result.

    Several files, in a list or under their names, become the model's entries.
    A module takes `example_inputs` and `dynamic_shapes` as `torch.export.export` does.
    `output` is a .so file to keep for `load`, and the keywords after it are nn-compile's options.
    `cache` is False, or a folder in place of the user's own.
    """
    check_options(options)
    _check_examples(model, example_inputs, dynamic_shapes)
    if output is not None and not re.search(r"\.so(\.\d+)*$", os.fspath(output)):
        raise ArgumentError(f"output must end in .so, not be '{output}'")
    single = {
        "devices": devices and (devices if devices == "auto" else os.path.abspath(devices)),
        "report": report and os.fspath(report),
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
    flags += ["--keep-tensors=fed"] if keep_tensors == "fed" else ["--keep-tensors"] * keep_tensors

    with tempfile.TemporaryDirectory() as folder:
        if _is_from_torch(model):
            model = export(model, example_inputs, dynamic_shapes, Path(folder))
        job = Job(_list_files(model), flags, progress, options)
        if output is not None:
            notes = job.compile(Path(output)).notes
            loaded = Model(output, **options)
        # What a driver answers depends on the hardware that it finds.
        elif cache is False or report or options.get("drivers"):
            loaded, notes = job.load(None, 0)
        else:
            loaded, notes = job.load(default_folder() if cache is True else Path(cache), cache_size)
    if notes:
        warnings.warn(notes, stacklevel=2)
    return loaded
