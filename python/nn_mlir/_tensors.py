"""A model's inputs and outputs, and how the caller's values become its inputs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._runtime import ArgumentError

Array = NDArray[Any]


@dataclass(frozen=True)
class TensorInfo:
    """If `scale` is not 0, real = scale * (stored - zero_point)."""

    name: str
    signature_name: str
    dtype: np.dtype[Any]
    shape: tuple[int | None, ...]  # None for a dynamic size
    scale: float
    zero_point: int
    dim_names: tuple[str, ...] = field(default=(), compare=False)  # "" for an axis without one


def describe(port: tuple[str, str, str, list[int], float, int, list[str]]) -> TensorInfo:
    name, signature_name, dtype, sizes, scale, zero_point, dim_names = port
    shape = tuple(None if size < 0 else size for size in sizes)
    return TensorInfo(
        name, signature_name, np.dtype(dtype), shape, scale, zero_point, tuple(dim_names)
    )


def shape_text(shape: Sequence[int | None]) -> str:
    return "x".join("?" if size is None else str(size) for size in shape)


def _convert(port: TensorInfo, value: ArrayLike) -> Array:
    """It copies only what is not laid out as the runtime needs."""
    array = np.asarray(value)
    if not hasattr(value, "dtype") and array.dtype.kind in "biufc":
        # Python's own numbers have no width, so they take the input's if that keeps their value.
        cast = array.astype(port.dtype) if np.isrealobj(array) or port.dtype.kind == "c" else array
        if port.dtype.kind in "fc" or np.array_equal(cast, array):
            array = cast
    fits = array.ndim == len(port.shape) and all(
        wanted in (None, size) for wanted, size in zip(port.shape, array.shape, strict=True)
    )
    if not fits or not np.can_cast(array.dtype, port.dtype, "equiv"):
        raise ArgumentError(
            f"input {port.name!r} is {port.dtype}[{shape_text(port.shape)}], "
            f"but got {array.dtype}[{shape_text(array.shape)}]"
        )
    if array.dtype == port.dtype and array.flags.c_contiguous and array.flags.aligned:
        return array
    return np.array(array, port.dtype, order="C")


def _find(ports: Sequence[TensorInfo], name: str) -> int:
    for names in [port.name for port in ports], [port.signature_name for port in ports]:
        if name in names:
            return names.index(name)
    raise ArgumentError(f"there is no input {name!r}; the model has {[p.name for p in ports]}")


def match_inputs(
    ports: Sequence[TensorInfo], arrays: Sequence[ArrayLike], named: Mapping[str, ArrayLike]
) -> list[Array]:
    if len(arrays) > len(ports):
        raise ArgumentError(f"got {len(arrays)} arrays, but the model takes {len(ports)}")
    given = dict(enumerate(arrays))
    for name, value in named.items():
        index = _find(ports, name)
        if index in given:
            raise ArgumentError(f"input {name!r} is given twice")
        given[index] = value
    if len(given) < len(ports):
        missing = [port.name for index, port in enumerate(ports) if index not in given]
        raise ArgumentError(f"these inputs are missing: {missing}")
    return [_convert(port, given[index]) for index, port in enumerate(ports)]
