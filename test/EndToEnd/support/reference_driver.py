"""The slow driver of the whole portable graph, from test/Conformance/Reference."""

import json
from pathlib import Path
from typing import Any

from support import tools

LIBRARY = tools.BUILD / "lib/libnn_reference.so"
FLAG = "--driver", f"reference={LIBRARY}"
TYPES = "float32", "int8", "uint8", "int16", "int32"


def describe(time: float = 0.5, **more: Any) -> dict[str, Any]:
    figures = {name: {"time": time, "power": time} for name in TYPES}
    device = {"name": "npu", "driver": "reference", "payload": "graph", "ops": ["*"]}
    return device | {"performance": figures} | more


def write_device_file(folder: Path, **more: Any) -> Path:
    path = folder / "devices.json"
    path.write_text(json.dumps({"devices": [describe(**more)]}))
    return path
