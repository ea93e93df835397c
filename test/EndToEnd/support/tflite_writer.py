"""Writes .tflite files, as a thin layer over LiteRT's FlatBuffers object API.

    model = Model()
    graph = model.add_graph()
    x = graph.input([1, 10])
    graph.output(graph.op("SOFTMAX", [x], schema.SoftmaxOptionsT(beta=1.0)))
    model.save(path)

Nothing is checked, so that tests can write bad files too. For anything that has no method here,
set it on the `table` of the model, graph or tensor.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema
from numpy.typing import DTypeLike

from support import Array

__all__ = ["Graph", "Model", "Quantization", "Tensor", "schema"]


@dataclass(frozen=True)
class Quantization:
    """One scale and zero point for the tensor, or one for each index along `axis`."""

    scales: Sequence[float]
    zero_points: Sequence[int]
    axis: int = 0


@dataclass(frozen=True)
class Tensor:
    index: int
    table: Any


# An array becomes a constant, and None is an optional input left out.
Operand = Tensor | Array | None


class Graph:
    def __init__(self, model: "Model", name: str) -> None:
        self._model = model
        self.index = len(model.table.subgraphs)
        self.table = schema.SubGraphT(tensors=[], inputs=[], outputs=[], operators=[], name=name)

    def tensor(
        self,
        shape: Sequence[int] | None = None,
        dtype: DTypeLike = np.float32,
        name: str | None = None,
        quantization: Quantization | None = None,
    ) -> Tensor:
        """An op's result may go without a shape, since a runtime infers it."""
        index = len(self.table.tensors)
        table = schema.TensorT(
            shape=[int(size) for size in shape or []],
            hasRank=shape is not None,
            type=getattr(schema.TensorType, np.dtype(dtype).name.upper()),
            name=f"t{index}" if name is None else name,
        )
        if quantization:
            table.quantization = schema.QuantizationParametersT(
                scale=list(quantization.scales),
                zeroPoint=list(quantization.zero_points),
                quantizedDimension=quantization.axis,
            )
        self.table.tensors.append(table)
        return Tensor(index, table)

    def input(
        self,
        shape: Sequence[int],
        dtype: DTypeLike = np.float32,
        name: str | None = None,
        quantization: Quantization | None = None,
    ) -> Tensor:
        tensor = self.tensor(shape, dtype, name, quantization)
        self.table.inputs.append(tensor.index)
        return tensor

    def constant(
        self, values: Array, name: str | None = None, quantization: Quantization | None = None
    ) -> Tensor:
        tensor = self.tensor(values.shape, values.dtype, name, quantization)
        buffers = self._model.table.buffers
        tensor.table.buffer = len(buffers)
        buffers.append(_AlignedBuffer(values.tobytes()))
        return tensor

    def output(self, *tensors: Tensor) -> None:
        self.table.outputs.extend(tensor.index for tensor in tensors)

    def op(
        self,
        name: str,
        inputs: Sequence[Operand],
        options: Any = None,
        result: Tensor | None = None,
    ) -> Tensor:
        """Adds an op with one result, which is a new float32 tensor by default."""
        result = result or self.tensor()
        self.add_op(name, inputs, [result], options)
        return result

    def add_op(
        self, name: str, inputs: Sequence[Operand], results: Sequence[Tensor], options: Any = None
    ) -> None:
        """`name` is a builtin op's, with a schema table as options, or a custom op's with bytes."""
        op = schema.OperatorT(
            opcodeIndex=self._model.opcode_index(name),
            inputs=[self._operand_index(operand) for operand in inputs],
            outputs=[tensor.index for tensor in results],
        )
        table_name = type(options).__name__.removesuffix("T")
        if isinstance(options, bytes):
            op.customOptions = list(options)
        elif hasattr(schema.BuiltinOptions, table_name):
            op.builtinOptionsType = getattr(schema.BuiltinOptions, table_name)
            op.builtinOptions = options
        elif options is not None:
            op.builtinOptions2Type = getattr(schema.BuiltinOptions2, table_name)
            op.builtinOptions2 = options
        self.table.operators.append(op)

    def _operand_index(self, operand: Operand) -> int:
        if operand is None:
            return -1
        return (operand if isinstance(operand, Tensor) else self.constant(operand)).index


@dataclass
class _AlignedBuffer:
    """Stands in for schema.BufferT, which does not give its data the format's alignment."""

    data: bytes

    def Pack(self, builder: Any) -> Any:
        builder.Prep(16, len(self.data))
        data = builder.CreateByteVector(self.data)
        schema.BufferStart(builder)
        schema.BufferAddData(builder, data)
        return schema.BufferEnd(builder)


class Model:
    def __init__(self, description: str | None = None) -> None:
        self.table = schema.ModelT(
            version=3,
            description=description,
            operatorCodes=[],
            subgraphs=[],
            buffers=[schema.BufferT()],
        )
        self._opcodes: dict[str, int] = {}

    def add_graph(self, name: str = "main") -> Graph:
        """The first graph is the model's entry point."""
        graph = Graph(self, name)
        self.table.subgraphs.append(graph.table)
        return graph

    def opcode_index(self, name: str) -> int:
        if name not in self._opcodes:
            builtins = schema.BuiltinOperator
            code = getattr(builtins, name, builtins.CUSTOM)
            self._opcodes[name] = len(self.table.operatorCodes)
            self.table.operatorCodes.append(
                schema.OperatorCodeT(
                    builtinCode=code,
                    deprecatedBuiltinCode=min(code, builtins.PLACEHOLDER_FOR_GREATER_OP_CODES),
                    customCode=name if code == builtins.CUSTOM else None,
                )
            )
        return self._opcodes[name]

    def serialize(self) -> bytes:
        builder = flatbuffers.Builder()
        builder.Finish(self.table.Pack(builder), file_identifier=b"TFL3")
        return bytes(builder.Output())

    def save(self, path: Path) -> Path:
        path.write_bytes(self.serialize())
        return path
