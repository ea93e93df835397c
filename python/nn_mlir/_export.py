"""Has PyTorch's own exporter write a model as ONNX.

nn-compile holds a copy and runs it as a script, so it imports nothing of this package.
"""

import contextlib
import importlib.util
import logging
import os
import sys
import warnings
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any


class ExportError(Exception):
    pass


@contextlib.contextmanager
def _in_inference_mode(model: Any) -> Iterator[None]:
    """A new module is in training mode, where dropout and batch normalisation differ."""
    import torch

    parts = list(model.modules()) if isinstance(model, torch.nn.Module) else []
    modes = [part.training for part in parts]
    for part in parts:
        part.training = False
    try:
        yield
    finally:
        for part, mode in zip(parts, modes, strict=True):
            part.training = mode


@contextlib.contextmanager
def _quietly() -> Iterator[None]:
    """The exporter warns of its own insides."""
    logger = logging.getLogger("torch.onnx")
    level = logger.level
    logger.setLevel(logging.ERROR)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", FutureWarning)
            yield
    finally:
        logger.setLevel(level)


def _root_cause(error: BaseException) -> str:
    while error.__cause__:
        error = error.__cause__
    return f"{type(error).__name__}: {str(error).strip()}"


def export(model: Any, example_inputs: Any, dynamic_shapes: Any, path: Path) -> None:
    """`model` is a module, an exported program, or the path of a .pt2 file."""
    if missing := [name for name in ("torch", "onnxscript") if not importlib.util.find_spec(name)]:
        raise ExportError(
            f"a PyTorch model needs PyTorch's exporter, which {sys.executable} lacks: "
            f"run `pip install {' '.join(missing)}`, or write the model as ONNX elsewhere"
        )
    import torch

    named = dict(example_inputs) if isinstance(example_inputs, Mapping) else {}
    if example_inputs is None or isinstance(example_inputs, Mapping):
        example_inputs = ()
    elif not isinstance(example_inputs, tuple | list):
        example_inputs = (example_inputs,)
    try:
        with _quietly(), _in_inference_mode(model):
            program = torch.onnx.export(
                torch.export.load(model) if isinstance(model, str | os.PathLike) else model,
                tuple(example_inputs),
                kwargs=named,
                dynamic_shapes=dynamic_shapes,
                dynamo=True,
                verbose=False,
            )
    except Exception as error:
        raise ExportError(f"PyTorch cannot export the model: {_root_cause(error)}") from error
    assert program is not None
    # Stack traces and the like would keep equal models from being equal files.
    for node in program.model.graph.all_nodes():
        node.metadata_props.clear()
    program.model.graph.metadata_props.clear()
    program.save(path)


if __name__ == "__main__":
    _, source, destination, cause = sys.argv
    try:
        export(source, None, None, Path(destination))
    except ExportError as refusal:
        Path(cause).write_text(" ".join(str(refusal).split()))
        sys.exit(1)
