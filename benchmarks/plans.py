"""Times each placement policy against the CPU alone, with calibrated devices and a slow link."""

import argparse
import json
import statistics
import sys
import tempfile
from pathlib import Path

import entries
from entries import Entry
from race import print_table

from support import REPOSITORY, goldens, tools

SLOW_LINK = REPOSITORY / "examples/devices/sim-slow-link.json"


def calibrate(devices: list[Path], folder: Path) -> Path:
    listed = [device for path in devices for device in json.loads(path.read_text())["devices"]]
    (folder / "listed.json").write_text(json.dumps({"devices": listed}))
    tools.tool("nn-run", "--calibrate", folder / "found.json", "--devices", folder / "listed.json")
    return folder / "found.json"


def compare(entry: Entry, plans: list[list[tools.Argument]], folder: Path) -> list[str]:
    """The first plan's time, and each other's as a multiple of it."""
    libraries, steps = [], []
    for index, options in enumerate(plans):
        library = tools.compile_model(entry.path, folder / f"{index}.so", "--cpu=native", *options)
        run = tools.run_model(library, entry.inputs, "--no-fallback")
        entry.check(run.outputs)
        libraries.append(library)
        steps.append(sum(step["device"] != "cpu" for step in run.report["steps"]))

    def time(library: Path, runs: int) -> float:
        report = tools.run_model(library, entry.inputs, "--repeat", runs).report
        return float(report["latency_ms"]["median"])

    runs = [max(3, round(40 / time(library, 3))) for library in libraries]
    rounds = [list(map(time, libraries, runs)) for _ in range(5)]
    return [f"{statistics.median(times[0] for times in rounds):.2f}"] + [
        f"{statistics.median(times[index] / times[0] for times in rounds):.2f} ({steps[index]})"
        for index in range(1, len(plans))
    ]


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
        plans: list[list[tools.Argument]] = [
            [],
            ["--devices", calibrate(arguments.devices, folder)],
            ["--devices", SLOW_LINK],
            ["--devices", SLOW_LINK, "--policy=per-op"],
        ]
        print("Times are multiples of the CPU's, with the number of device steps.")
        print_table(
            ["CPU, ms", "Calibrated, `cost`", "Slow link, `cost`", "Slow link, `per-op`"],
            ([f"`{each}`", *compare(entries.load(each, folder), plans, folder)] for each in names),
        )


if __name__ == "__main__":
    try:
        main()
    except tools.CommandError as error:
        sys.exit(str(error))
