"""Describes NNAPI models, for nnapi.Library.model. Nothing is checked."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from support import Array
from support.nnapi import Json

TENSOR_TYPES = {
    "float32": "TENSOR_FLOAT32",
    "float16": "TENSOR_FLOAT16",
    "int32": "TENSOR_INT32",
    "bool": "TENSOR_BOOL8",
    "uint8": "TENSOR_QUANT8_ASYMM",
    "int8": "TENSOR_QUANT8_ASYMM_SIGNED",
}
SCALAR_TYPES = {bool: "BOOL", int: "INT32", float: "FLOAT32"}


@dataclass(frozen=True)
class Operand:
    index: int


class Graph:
    def __init__(self) -> None:
        self.description: Json = {"operands": [], "operations": [], "inputs": [], "outputs": []}
        self.referenced: list[Json] = []

    def tensor(self, sizes: Sequence[int], kind: str | int = "float32", **more: object) -> Operand:
        """`kind` is a NumPy type or NNAPI's. `more` are further fields, such as `scale`."""
        operands = self.description["operands"]
        kind = TENSOR_TYPES.get(str(kind), kind)
        fields = {"type": kind, "dimensions": list(sizes), "lifetime": "TEMPORARY_VARIABLE"}
        operands.append(fields | more)
        return Operand(len(operands) - 1)

    def input(self, sizes: Sequence[int], kind: str | int = "float32", **more: object) -> Operand:
        self.description["inputs"].append(len(self.description["operands"]))
        return self.tensor(sizes, kind, **more)

    def output(self, sizes: Sequence[int], kind: str | int = "float32", **more: object) -> Operand:
        self.description["outputs"].append(len(self.description["operands"]))
        return self.tensor(sizes, kind, **more)

    def constant(self, values: Array, kind: str | None = None, **more: object) -> Operand:
        data = values.ravel()
        kind = kind or values.dtype.name
        return self.tensor(values.shape, kind, lifetime="CONSTANT_COPY", data=data, **more)

    def omitted(self, kind: str = "float32", **more: object) -> Operand:
        return self.tensor([], kind, lifetime="NO_VALUE", **more)

    def op(self, kind: str | int, inputs: Sequence[object], *outputs: Operand) -> Operand:
        """An input may also be a number, an array, a list of int32, or a Graph."""
        indices = [self._operand(each).index for each in inputs]
        results = [each.index for each in outputs]
        self.description["operations"].append({"type": kind, "inputs": indices, "outputs": results})
        return outputs[0]

    def _operand(self, value: object) -> Operand:
        if isinstance(value, Operand):
            return value
        if isinstance(value, Graph):
            self.referenced.append(value.description)
            return self.tensor([], "MODEL", lifetime="SUBGRAPH", data=[len(self.referenced) - 1])
        if isinstance(value, np.ndarray):
            return self.constant(value)
        if isinstance(value, list):
            return self.constant(np.array(value, np.int32))
        return self.constant(np.array(value), SCALAR_TYPES[type(value)])
