"""Writes the models of a test as ONNX files, joined for --split-input-file. See graphs.py."""

import subprocess
import sys
import tempfile
from pathlib import Path
from types import FunctionType

from graphs import Tensor, Type, as_tensor, call, read_models

SCHEMA = Path(__file__).parents[3] / "lib/Import/ONNX/Reader"
TYPES = {"f32": 1, "u8": 2, "i8": 3, "u16": 4, "i16": 5, "i32": 6, "i64": 7, "i1": 9}
TYPES |= {"f16": 10, "f64": 11, "u32": 12, "u64": 13}
DEFAULT_OPSET = 23
OTHER_OPSETS = {"com.microsoft": 1, "ai.onnx.ml": 4, "ai.onnx.preview": 1}
# The field and the type of an attribute, and of a list.
FIELDS = {int: ("integer", 2, 7), float: ("real", 1, 6), str: ("text", 3, 8)}


def describe_data(tensor):
    raw = "".join(f"\\{byte:03o}" for byte in tensor.pack())
    return f'element: {TYPES[tensor.element.name]} shape: {tensor.shape} raw: "{raw}"'


def describe_type(tensor):
    axes = "".join("axes {}" if size is None else f"axes {{size: {size}}}" for size in tensor.shape)
    return f"type {{tensor {{element: {TYPES[tensor.element.name]} shape {{{axes}}}}}}}"


class Model:
    """In protobuf's text format. Inputs and constants all belong to the main graph."""

    def __init__(self, results):
        self.names, self.declarations, self.opset = {}, [], DEFAULT_OPSET
        graph = self.describe_graph([], results, set())
        opsets = {"": self.opset} | OTHER_OPSETS
        self.text = f"graph {{{graph} {' '.join(self.declarations)}}}" + "".join(
            f' opsets {{domain: "{domain}" version: {version}}}'
            for domain, version in opsets.items()
        )

    def name(self, tensor):
        return self.names.setdefault(tensor, f"t{len(self.names)}")

    def describe_graph(self, parameters, results, outer_nodes):
        parts = [f'inputs {{name: "{self.name(x)}" {describe_type(x)}}}' for x in parameters]
        nodes = set(outer_nodes)
        for result in results:
            name = self.visit(as_tensor(result, "i64"), parts, nodes)
            parts.append(f'outputs {{name: "{name}"}}')
        return " ".join(parts)

    def visit(self, tensor, parts, nodes):
        if tensor is None:
            return ""
        if (node := tensor.node) and node not in nodes:
            nodes.add(node)
            self.opset = node.opset or self.opset
            inputs = [self.visit(as_tensor(each, "i64"), parts, nodes) for each in node.arguments]
            attributes = "".join(
                f' attributes {{name: "{name}" {self.describe_attribute(value, nodes)}}}'
                for name, value in node.attributes.items()
            )
            parts.append(
                f'nodes {{name: "{node.op}" op_type: "{node.op}" domain: "{node.domain}"'
                f" inputs: {inputs} outputs: {[self.name(x) for x in node.results]}{attributes}}}"
            )
        elif not node and tensor not in self.names:
            kind, describe = (
                ("inputs", describe_type) if tensor.is_input() else ("initializers", describe_data)
            )
            self.declarations.append(f'{kind} {{name: "{self.name(tensor)}" {describe(tensor)}}}')
        return self.name(tensor)

    def describe_attribute(self, value, nodes):
        if isinstance(value, FunctionType):
            return f"type: 5 graph {{{self.describe_graph(*call(value), nodes)}}}"
        if isinstance(value, Tensor):
            return f"type: 4 tensor {{{describe_data(value)}}}"
        if isinstance(value, Type):
            value = TYPES[value.name]
        if isinstance(value, list):
            field, _, number = FIELDS[type(value[0])]
            return f"type: {number} {field}s: {value}"
        field, number, _ = FIELDS[type(value)]
        return f"type: {number} {field}: {value!r}"


def encode(texts):
    """One run of protoc encodes them all, as a repeated field."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "all.proto").write_text(
            'syntax = "proto2"; import "Schema.proto"; option optimize_for = LITE_RUNTIME;'
            "message All { repeated nn.onnx.proto.Model models = 1; }"
        )
        data = subprocess.check_output(
            ["protoc", f"-I{folder}", f"-I{SCHEMA}", "--encode=All", "all.proto"],
            input="\n".join(f"models {{{text}}}" for text in texts).encode(),
        )
    while data:
        # A tag of one byte, and then the length, seven bits at a time.
        start = next(at for at in range(1, len(data)) if data[at] < 128) + 1
        end = start + sum((byte & 127) << 7 * at for at, byte in enumerate(data[1:start]))
        yield data[start:end]
        data = data[end:]


if __name__ == "__main__":
    texts = [Model(results).text for results in read_models(sys.argv[1])]
    sys.stdout.buffer.write(b"// -----".join(encode(texts)))
