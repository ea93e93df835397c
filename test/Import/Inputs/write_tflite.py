"""Writes the models of a test as TFLite files, joined for --split-input-file. See graphs.py.

A custom op has the attribute `custom`: its options, as int32 fields or as a FlexBuffers map.
"""

import re
import struct
import sys
from types import FunctionType

from flatc import NumberedGraph, write_all
from graphs import call, read_models

KINDS = {"f": "FLOAT", "i": "INT", "u": "UINT", "c": "COMPLEX"}
SECOND_OPTIONS = re.compile("Stable|ReduceWindow")


def find_options(node):
    last = getattr(node.arguments[-1], "node", None) if node.arguments else None
    return last if last and last.op.endswith("Options") else None


class Subgraph(NumberedGraph):
    def get_operands(self, node):
        return node.arguments[:-1] if find_options(node) else node.arguments

    def number(self, tensor):
        return -1 if tensor is None else super().number(tensor)


class Model:
    def __init__(self, results):
        self.subgraphs, self.codes, self.buffers = [], [], [{}]
        self.add_subgraph([], results)
        self.json = {"version": 3, "subgraphs": self.subgraphs}
        self.json |= {"operator_codes": self.codes, "buffers": self.buffers}

    def add_subgraph(self, parameters, results):
        graph, index = Subgraph(parameters, results), len(self.subgraphs)
        self.subgraphs.append({"inputs": graph.inputs, "outputs": graph.outputs})
        self.subgraphs[index] |= {
            "tensors": [self.describe_tensor(tensor) for tensor in graph.numbers],
            "operators": [self.describe_operator(*node) for node in graph.nodes],
        }
        return index

    def describe_tensor(self, tensor):
        element, shape = tensor.element, tensor.shape or []
        kind = "BOOL" if element.name == "i1" else KINDS[element.name[0]] + element.name[1:]
        fields = {"type": kind, "is_variable": tensor.is_variable}
        fields["shape"] = [1 if size is None else size for size in shape]
        if element.scale:
            scales = element.scale if isinstance(element.scale, list) else [element.scale]
            fields["quantization"] = {"scale": scales, "zero_point": [element.zero_point]}
        if tensor.values is not None:
            fields["buffer"] = len(self.buffers)
            self.buffers.append({"data": list(tensor.pack())})
        return fields

    def describe_operator(self, node, inputs, outputs):
        fields = {"opcode_index": len(self.codes), "inputs": inputs, "outputs": outputs}
        if (custom := node.attributes.get("custom")) is None:
            self.codes.append({"builtin_code": node.op})
        else:
            self.codes.append({"builtin_code": "CUSTOM", "custom_code": node.op})
            pack = pack_map if isinstance(custom, dict) else pack_fields
            fields["custom_options"] = list(pack(custom))
        if options := find_options(node):
            union = "builtin_options_2" if SECOND_OPTIONS.match(options.op) else "builtin_options"
            fields[f"{union}_type"] = options.op
            fields[union] = {key: self.resolve(value) for key, value in options.attributes.items()}
        return fields

    def resolve(self, option):
        if isinstance(option, list):
            return [self.resolve(each) for each in option]
        return self.add_subgraph(*call(option)) if isinstance(option, FunctionType) else option


def pack_fields(fields):
    return struct.pack(f"<{len(fields)}i", *fields)


def pack_map(options):
    """With 32 bits for every offset and value. An offset counts backwards from where it lies."""
    integer, real, table = 1 << 2 | 2, 3 << 2 | 2, 9 << 2 | 2
    keys, data, starts = sorted(options), b"", []
    for key in keys:
        starts.append(len(data))
        data += key.encode() + bytes(4 - len(key) % 4)
    first_key = len(data) + 4
    data += pack_fields([len(keys), *(first_key + 4 * i - at for i, at in enumerate(starts))])
    data += pack_fields([len(data) - first_key, 4, len(keys)])
    first_value = len(data)
    for key in keys:
        data += struct.pack("<f" if isinstance(options[key], float) else "<i", options[key])
    data += bytes(real if isinstance(options[key], float) else integer for key in keys)
    data += bytes(-len(data) % 4)
    return data + pack_fields([len(data) - first_value]) + bytes([table, 4])


if __name__ == "__main__":
    models = [Model(results).json for results in read_models(sys.argv[1])]
    write_all("Import/TFLite/Reader/Schema.fbs", models)
