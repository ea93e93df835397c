"""A model's inputs and outputs, and how the caller's values become its inputs."""

import contextlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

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


def _view(value: Any) -> Array:
    if isinstance(value, np.ndarray) or not hasattr(value, "__dlpack__"):
        return np.asarray(value)
    if getattr(value, "requires_grad", False):
        value = value.detach()
    try:
        return np.from_dlpack(value)
    except (BufferError, RuntimeError) as error:
        # Some libraries copy it from their device this way.
        with contextlib.suppress(TypeError, RuntimeError):
            if hasattr(value, "__array__"):
                return np.asarray(value.__array__())
        raise ArgumentError(f"a tensor must be in CPU memory, with a NumPy type: {error}") from None


def _fits(port: TensorInfo, array: Array) -> bool:
    return array.ndim == len(port.shape) and all(
        wanted in (None, size) for wanted, size in zip(port.shape, array.shape, strict=True)
    )


def _mismatch(role: str, port: TensorInfo, array: Array) -> ArgumentError:
    return ArgumentError(
        f"{role} {port.name!r} is {port.dtype}[{shape_text(port.shape)}], "
        f"but got {array.dtype}[{shape_text(array.shape)}]"
    )


def _convert(port: TensorInfo, value: Any) -> Array:
    """It copies only what is not laid out as the runtime needs."""
    array = _view(value)
    is_typed = hasattr(value, "dtype") or hasattr(value, "__dlpack__")
    if not is_typed and array.dtype.kind in "biufc":
        # Python's own numbers have no width, so they take the input's if that keeps their value.
        cast = array.astype(port.dtype) if np.isrealobj(array) or port.dtype.kind == "c" else array
        if port.dtype.kind in "fc" or np.array_equal(cast, array):
            array = cast
    if not _fits(port, array) or not np.can_cast(array.dtype, port.dtype, "equiv"):
        raise _mismatch("input", port, array)
    if array.dtype == port.dtype and array.flags.c_contiguous and array.flags.aligned:
        return array
    return np.array(array, port.dtype, order="C")


def _find(ports: Sequence[TensorInfo], name: str) -> int:
    for index, port in enumerate(ports):
        if port.name == name:
            return index
    for index, port in enumerate(ports):
        if port.signature_name == name:
            return index
    raise ArgumentError(f"there is no input {name!r}; the model has {[p.name for p in ports]}")


def order_inputs(
    ports: Sequence[TensorInfo], arrays: Sequence[Any], named: Mapping[str, Any]
) -> tuple[Any, ...]:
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
    return tuple([given[index] for index in range(len(ports))])


def match_inputs(
    ports: Sequence[TensorInfo], arrays: Sequence[Any], named: Mapping[str, Any]
) -> tuple[Array, ...]:
    return tuple(map(_convert, ports, order_inputs(ports, arrays, named)))


def match_outputs(ports: Sequence[TensorInfo], places: Sequence[Any]) -> tuple[Array, ...]:
    if not isinstance(places, Sequence) or len(places) != len(ports):
        raise ArgumentError(f"the outputs must be a list of {len(ports)} arrays")
    arrays = []
    for port, place in zip(ports, places, strict=True):
        # Anything else might be written only in a copy.
        try:
            array = place if isinstance(place, np.ndarray) else np.from_dlpack(place)
        except (AttributeError, BufferError, RuntimeError) as error:
            raise ArgumentError(f"output {port.name!r} needs an array: {error}") from None
        if array.dtype != port.dtype or not (None in port.shape or _fits(port, array)):
            raise _mismatch("output", port, array)
        if not (array.flags.c_contiguous and array.flags.writeable):
            raise ArgumentError(f"output {port.name!r} needs a writable array in C order")
        arrays.append(np.asarray(array))
    return tuple(arrays)
