"""Finds the first node at which a model goes wrong."""

import math
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ._compile import compile
from ._job import export
from ._model import Model
from ._options import StrPath
from ._references import run_onnx, run_tflite
from ._runtime import ArgumentError
from ._tensors import Array, TensorInfo, match_inputs

# As in nn/Formats/KeptTensors.h.
_TENSOR, _NODE = "tensor:", "node:"
# The options that say what the model is, and so hold for the reference too.
_SHARED_OPTIONS = "signature", "input_shapes", "cache", "progress"
_FLOAT_TOLERANCE, _HALF_TOLERANCE = 1e-3, 5e-2
# Of the type's range: three steps of 8 bits.
_QUANTISED_TOLERANCE = 0.012
_INHERITED_TOLERANCE = 0.25


@dataclass(frozen=True)
class NodeError:
    node: str
    tensor: str
    error: float  # the largest difference, over the largest value or a quantised type's range
    tolerance: float

    @property
    def differs(self) -> bool:
        return self.error > self.tolerance


@dataclass(frozen=True)
class Verification:
    """It is true if nothing differs. `nodes` are in order, and end with the first that does."""

    reference: str
    nodes: tuple[NodeError, ...]

    @property
    def first_wrong(self) -> NodeError | None:
        return next((node for node in self.nodes if node.differs), None)

    def __bool__(self) -> bool:
        return self.first_wrong is None

    def __str__(self) -> str:
        lines = ["    error  tolerance  node"]
        lines += [f"{n.error:9.2e} {n.tolerance:10.0e}  {n.node!r}" for n in self.nodes]
        if wrong := self.first_wrong:
            lines.append(f"node {wrong.node!r} is the first that differs from {self.reference}")
        else:
            lines.append(f"all {len(self.nodes)} tensors match {self.reference}")
        return "\n".join(lines)


def _is_kept(port: TensorInfo) -> bool:
    return port.name.startswith(_TENSOR) and port.signature_name.startswith(_NODE)


def _is_quantised(port: TensorInfo) -> bool:
    return bool(port.scale) or port.dtype in (np.int8, np.uint8)


def _measure(port: TensorInfo, actual: Array, expected: Array) -> float:
    if actual.shape != expected.shape:
        return math.inf
    wide = np.result_type(expected, np.float64)
    with np.errstate(invalid="ignore"):
        ours, theirs = actual.astype(wide).ravel(), expected.astype(wide).ravel()
    finite = np.isfinite(ours) & np.isfinite(theirs)
    if not np.array_equal(ours[~finite], theirs[~finite], equal_nan=True):
        return math.inf
    difference, size = np.abs(ours[finite] - theirs[finite]), np.abs(theirs[finite])
    # An attention mask's huge values would hide all else.
    largest = (
        256**port.dtype.itemsize if _is_quantised(port) else size[size < 1e30].max(initial=1e-30)
    )
    return float(difference.max(initial=0) / largest)


def _compare(
    ours: Mapping[TensorInfo, Array],
    theirs: Mapping[str, Array],
    tolerance: float | None,
    for_floats: float,
) -> Iterator[NodeError]:
    inherited = 0.0
    for port, actual in ours.items():
        error = _measure(port, actual, theirs[port.name])
        if port.dtype == np.float16:
            for_floats = _HALF_TOLERANCE
        allowed = max(_QUANTISED_TOLERANCE if _is_quantised(port) else for_floats, inherited)
        node, tensor = port.signature_name.removeprefix(_NODE), port.name.removeprefix(_TENSOR)
        yield (found := NodeError(node, tensor, error, allowed if tolerance is None else tolerance))
        if found.differs:
            return
        # Such a tensor is not fed, so a step's difference in it grows in later nodes.
        if error and _is_quantised(port) and None in port.shape:
            inherited = _INHERITED_TOLERANCE


def _run_kept(model: Model, inputs: Sequence[Array]) -> dict[TensorInfo, Array]:
    outputs = zip(model.outputs, model.run(*inputs), strict=True)
    return {port: array for port, array in outputs if _is_kept(port)}


def _run_reference(path: Path, model: Model, inputs: Sequence[Array]) -> tuple[str, list[Array]]:
    names = [port.name.removeprefix(_TENSOR) for port in filter(_is_kept, model.outputs)]
    with path.open("rb") as file:
        if file.read(8)[4:] == b"TFL3":
            return "LiteRT", run_tflite(path, inputs, list(map(int, names)), model.entry)
    feed = {port.name: array for port, array in zip(model.inputs, inputs, strict=False)}
    return "ONNX Runtime", run_onnx(path, feed, names)


def verify(
    path: StrPath,
    /,
    *inputs: Any,
    against: StrPath | None = None,
    tolerance: float | None = None,
    **options: Any,
) -> Verification:
    """Compares every node's results with a reference's, in order.

    `against` is "runtime" for the format's own, "cpu" for ours in float32, or another file with
    the same tensors, which the format's runtime runs. With `devices` or `precision` the default
    is "cpu". Further keywords are those of `compile`. The inputs may be one dictionary.
    """
    if changed := options.keys() & {"state", "input_values", "drop_outputs", "last_position"}:
        raise ArgumentError(f"verify runs a model as its file has it, and takes no {min(changed)}")
    is_rounded = options.get("precision") not in (None, "float32")
    against = against or ("cpu" if options.get("devices") or is_rounded else "runtime")
    # Nothing is to hide a device's errors, or to keep it from the ops that it can take.
    bare = {"policy": "per-op", "fixed_plan": True, "result_checks": False, "mode": "no-fallback"}
    options = {"cpu": "native", **(bare if options.get("devices") else {}), **options}

    with tempfile.TemporaryDirectory() as folder:
        path = export(path, None, None, Path(folder)) if Path(path).suffix == ".pt2" else Path(path)
        model = compile(path, keep_tensors="fed", **options)
        own = [port for port in model.inputs if not _is_kept(port)]
        is_named = len(inputs) == 1 and isinstance(inputs[0], Mapping)
        arrays = match_inputs(own, (), inputs[0]) if is_named else match_inputs(own, inputs, {})
        if against == "cpu":
            shared = {name: options[name] for name in _SHARED_OPTIONS if name in options}
            plain = compile(path, keep_tensors=True, cpu="native", **shared)
            reference, expected = "the CPU in float32", list(_run_kept(plain, arrays).values())
        else:
            source = path if against == "runtime" else Path(against)
            reference, expected = _run_reference(source, model, arrays)
    names = [port.name for port in filter(_is_kept, model.outputs)]
    theirs = dict(zip(names, expected, strict=True))
    ours = _run_kept(model, [*arrays, *(theirs[port.name] for port in model.inputs[len(own) :])])
    for_floats = _HALF_TOLERANCE if is_rounded else _FLOAT_TOLERANCE
    return Verification(reference, tuple(_compare(ours, theirs, tolerance, for_floats)))
