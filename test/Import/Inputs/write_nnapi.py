"""Writes the models of a test as .nnapi files, joined for --split-input-file. See graphs.py.

A tensor of rank 0 is a scalar operand, and `symmetric` is the type TENSOR_QUANT8_SYMM. None is an
omitted float32 tensor, and `.omitted()` makes one of any other type.
"""

import re
import sys
from types import FunctionType

from flatc import LIBRARY, NumberedGraph, write_all
from graphs import Tensor, Type, call, read_models

HEADER = (LIBRARY.parent / "include/nn/NNAPI/NeuralNetworks.h").read_text()
CODES = {name: int(code) for name, code in re.findall(r"ANEURALNETWORKS_(\w+) = (\d+)", HEADER)}
SCALARS = {"f32": "FLOAT32", "f16": "FLOAT16", "i32": "INT32", "i1": "BOOL"}
TENSORS = SCALARS | {"i1": "BOOL8", "u8": "QUANT8_ASYMM", "i8": "QUANT8_ASYMM_SIGNED"}
TENSORS |= {"i16": "QUANT16_SYMM", "u16": "QUANT16_ASYMM", "symmetric": "QUANT8_SYMM"}


class Graph(NumberedGraph):
    def convert(self, argument):
        return super().convert(argument) or Tensor(Type("f32")).omitted()


class Model:
    def __init__(self, results):
        self.graphs = []
        self.add_graph([], results)

    def add_graph(self, parameters, results):
        graph = Graph(parameters, results)
        operands = [
            self.describe_operand(operand, number in graph.outputs)
            for operand, number in graph.numbers.items()
        ]
        operations = [
            {"type": CODES[node.op], "inputs": inputs, "outputs": outputs}
            for node, inputs, outputs in graph.nodes
        ]
        ports = {"inputs": graph.inputs, "outputs": graph.outputs}
        self.graphs.append({"operands": operands, "operations": operations} | ports)
        return len(self.graphs) - 1

    def describe_operand(self, operand, is_output):
        if isinstance(operand, FunctionType):
            index = self.add_graph(*call(operand))
            return {"type": CODES["MODEL"], "lifetime": "Constant", "subgraph": index}
        name = operand.element.name
        fields = {
            "type": CODES[SCALARS[name] if operand.shape == [] else f"TENSOR_{TENSORS[name]}"],
            "sizes": [size or 0 for size in operand.shape or []],
            "scale": operand.element.scale or 0,
            "zero_point": operand.element.zero_point,
        }
        if operand.is_omitted:
            return fields | {"lifetime": "Omitted"}
        if operand.values is not None:
            return fields | {"lifetime": "Constant", "data": list(operand.pack())}
        lifetime = "Output" if is_output else "Temporary"
        return fields | {"lifetime": "Input" if operand.is_input() else lifetime}


if __name__ == "__main__":
    models = [{"graphs": Model(results).graphs} for results in read_models(sys.argv[1])]
    write_all("Formats/NNAPI/Schema.fbs", models)
