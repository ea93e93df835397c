"""What the writers of the two FlatBuffers formats share."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

from graphs import Tensor, as_tensor

LIBRARY = Path(__file__).parents[3] / "lib"


class NumberedGraph:
    """Lists a graph's tensors and nodes, each after what it reads."""

    def __init__(self, parameters, results):
        self.numbers = {tensor: number for number, tensor in enumerate(parameters)}
        self.nodes = []
        self.outputs = [self.visit(self.convert(result)) for result in results]
        self.inputs = [
            number
            for tensor, number in self.numbers.items()
            if isinstance(tensor, Tensor) and tensor.is_input()
        ]

    def convert(self, argument):
        return as_tensor(argument, "i32")

    def get_operands(self, node):
        return node.arguments

    def visit(self, tensor):
        if tensor not in self.numbers and (node := getattr(tensor, "node", None)):
            inputs = [self.visit(self.convert(each)) for each in self.get_operands(node)]
            self.nodes.append((node, inputs, [self.number(result) for result in node.results]))
        return self.number(tensor)

    def number(self, tensor):
        return self.numbers.setdefault(tensor, len(self.numbers))


def write_all(schema, models):
    """Joined for --split-input-file."""
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, f"{index}.json") for index in range(len(models))]
        for path, model in zip(paths, models, strict=True):
            path.write_text(json.dumps(model))
        command = ["flatc", "-b", "--no-warnings", "-o", folder]
        subprocess.run([*command, LIBRARY / schema, *paths], check=True, stdout=sys.stderr)
        binaries = (
            next(each for each in path.parent.glob(f"{path.stem}.*") if each != path)
            for path in paths
        )
        sys.stdout.buffer.write(b"// -----".join(binary.read_bytes() for binary in binaries))
