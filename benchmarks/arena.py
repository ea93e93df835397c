"""The arena's size, against the most bytes that the simplified graph's tensors hold at once."""

import math
import re
from collections.abc import Sequence
from pathlib import Path

from support import tools

OP = re.compile(
    r"^    (%\w+)(?::\d+)? = (nn\.\w+)(.*?)(?:-> \(?tensor<((?:\d+x)*)\D*(\d+).*)?$", re.MULTILINE
)


def find_live_bound(graph: str) -> int:
    """Inputs, outputs and constants are not in an arena, and a reshape holds no bytes."""
    ops = OP.findall(graph)
    owners: dict[str, str] = {}
    lives: dict[str, tuple[int, int, int]] = {}
    for time, (name, kind, operands, shape, bits) in enumerate(ops):
        read = [owners[each] for each in re.findall(r"%\w+", operands) if each in owners]
        for owner in read:
            lives[owner] = (lives[owner][0], time, lives[owner][2])
        if kind == "nn.reshape":
            owners.update((name, owner) for owner in read)
        elif bits and kind != "nn.constant":
            elements = math.prod(map(int, shape.split("x")[:-1]))
            owners[name], lives[name] = name, (time, time, elements * math.ceil(int(bits) / 8))
    for result in re.findall(r"%\w+", graph.rsplit("return", 1)[1].split(":")[0]):
        lives.pop(owners.get(result, ""), None)
    return max(
        sum(size for first, last, size in lives.values() if first <= time <= last)
        for time in range(len(ops))
    )


def measure(model: Path, fixed_shapes: Sequence[str], folder: Path) -> float | None:
    """The arena over the bound. A graph with control flow has no such bound."""
    imported = folder / "imported.mlir"
    tools.tool("nn-translate", f"--import-{model.suffix[1:]}", model, *fixed_shapes, "-o", imported)
    brief = "--mlir-elide-resource-strings-if-larger=0"
    graph = tools.tool("nn-opt", "--nn-simplify", "--mlir-print-local-scope", brief, imported)
    if re.search(r"nn\.(if|loop) ", graph):
        return None
    code = tools.tool("nn-opt", "--nn-pipeline=cpu=native", brief, imported)
    return max(map(int, re.findall(r" scratch (\d+) ", code))) / find_live_bound(graph)
