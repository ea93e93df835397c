"""Times objects with devices against the CPU alone, and two branches that overlap."""

import argparse
import itertools
import json
import statistics
import sys
import tempfile
import time
from pathlib import Path

import entries
import numpy as np
import onnx
from entries import Entry
from race import print_table

from support import REPOSITORY, goldens, tools
from support.runtime import Execution, Runtime

SLOW_LINK = REPOSITORY / "examples/devices/sim-slow-link.json"
SETTLING_RUNS = 150

Options = list[tools.Argument]


def write_devices(path: Path, devices: list[dict[str, object]]) -> Path:
    path.write_text(json.dumps({"devices": devices}))
    return path


def read_devices(path: Path) -> list[dict[str, object]]:
    return list(json.loads(path.read_text())["devices"])


def calibrate(files: list[Path], folder: Path) -> Path:
    listed = write_devices(folder / "listed.json", [d for f in files for d in read_devices(f)])
    tools.tool("nn-run", "--calibrate", folder / "found.json", "--devices", listed)
    return folder / "found.json"


def build(path: Path, options: list[Options], folder: Path) -> list[Path]:
    return [
        tools.compile_model(path, folder / f"{index}.so", *tools.NATIVE, *each)
        for index, each in enumerate(options)
    ]


def time_runs(execution: Execution, runs: int) -> float:
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        execution.run_again()
        times.append(1e3 * (time.perf_counter() - start))
    return statistics.median(times)


def take_turns(entry: Entry, libraries: list[Path], runtime: Runtime) -> list[float]:
    """The first one's milliseconds, and each other's as a multiple of that."""
    executions = [Execution(runtime, library) for library in libraries]
    inputs = [np.ascontiguousarray(each).reshape(each.shape) for each in entry.inputs]
    outputs = [execution.run(inputs) for execution in executions]
    for each in outputs:
        entry.check(each)
    runs = [max(3, round(10 / time_runs(each, SETTLING_RUNS))) for each in executions]
    rounds = [list(map(time_runs, executions, runs)) for _ in range(21)]
    ratios = zip(*([each / times[0] for each in times[1:]] for times in rounds), strict=True)
    return [statistics.median(times[0] for times in rounds), *map(statistics.median, ratios)]


def find_first_delay(entry: Entry, alone: Path, other: Path) -> float:
    def first(library: Path) -> float:
        return float(tools.run_model(library, entry.inputs).report["latency_ms"]["first"])

    return statistics.median(first(other) - first(alone) for _ in range(7))


def make_branches(folder: Path) -> Entry:
    """Two chains of four products each, and their sum."""
    weights = np.eye(512, dtype=np.float32)[::-1]
    nodes = [onnx.helper.make_node("Add", ["left4", "right4"], ["y"])]
    for side, first in ("left", "Neg"), ("right", "Abs"):
        names = [f"{side}{index}" for index in range(5)]
        nodes[:0] = [
            onnx.helper.make_node(first, ["x"], names[:1], names[0]),
            *(
                onnx.helper.make_node("MatMul", [a, "w"], [b], b)
                for a, b in itertools.pairwise(names)
            ),
        ]
    x, y = (onnx.helper.make_tensor_value_info(n, onnx.TensorProto.FLOAT, [256, 512]) for n in "xy")
    graph = onnx.helper.make_graph(
        nodes, "g", [x], [y], [onnx.numpy_helper.from_array(weights, "w")]
    )
    onnx.save(
        onnx.helper.make_model(
            graph, opset_imports=[onnx.helper.make_opsetid("", 18)], ir_version=10
        ),
        folder / "branches.onnx",
    )
    return entries.make_entry("branches", folder / "branches.onnx", entries.noise(256, 512), None)


def time_overlap(runtime: Runtime, folder: Path) -> float:
    entry = make_branches(folder)
    figures = {"float32": {"time": 1, "power": 1}}
    twin: dict[str, object] = {
        "name": "twin",
        "driver": "sim",
        "performance": figures,
        "ops": ["*"],
    }
    options: Options = ["--devices", write_devices(folder / "twin.json", [twin])]
    return take_turns(entry, build(entry.path, [[], options], folder), runtime)[1]


def main() -> None:
    parser = argparse.ArgumentParser(prog="benchmarks/run.sh plans", description=__doc__)
    parser.add_argument("models", nargs="*", help="the pretrained ones by default")
    parser.add_argument(
        "--devices", type=Path, nargs="+", default=[SLOW_LINK], help="the files to calibrate"
    )
    arguments = parser.parse_args()
    if not goldens.MANIFEST.exists():
        parser.error(goldens.MISSING_DATA)
    names = arguments.models or [n for n in entries.default_names() if n not in entries.MAKERS]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        runtime = Runtime(folder)
        absent = [each | {"options": {"absent": True}} for each in read_devices(tools.SIM_CONV)]
        columns: dict[str, Options] = {
            "CPU, ms": [],
            "Calibrated": ["--devices", calibrate(arguments.devices, folder)],
            "Slow link": ["--devices", SLOW_LINK],
            "Absent": ["--devices", write_devices(folder / "absent.json", absent)],
            "`auto`": ["--devices=auto"],
        }

        def measure(entry: Entry) -> list[str]:
            libraries = build(entry.path, list(columns.values()), folder)
            figures = take_turns(entry, libraries, runtime)
            delay = find_first_delay(entry, libraries[0], libraries[-1])
            return [f"`{entry.name}`", *(f"{each:.2f}" for each in figures), f"{delay:+.1f}"]

        rows = (measure(entries.load(each, folder)) for each in names)
        print_table([*columns, "Its first result, ms"], rows)
        print(f"\nTwo equal branches take {time_overlap(runtime, folder):.2f} of their sum.")


if __name__ == "__main__":
    try:
        main()
    except tools.CommandError as error:
        sys.exit(str(error))
