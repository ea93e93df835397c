"""Races nn-mlir against the best peer that gives right answers: OpenVINO, and LiteRT with
XNNPACK on .tflite or ONNX Runtime on .onnx.

The sides take turns. A turn gives the median of its runs, and a table the median of the turns.
Each turn's outputs are checked.
"""

import argparse
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path

import arena
import chart
import entries
import peers
from entries import Entry
from peers import Settings
from turns import Turn, time_ours, time_peer

from support import goldens, ort, tools

FRAME_MS = 33


@dataclass(frozen=True)
class Race:
    first: list[Turn]
    second: list[Turn]
    peer: str = ""

    def times(self) -> list[float]:
        return [
            statistics.median(turn.median_ms for turn in side) for side in (self.first, self.second)
        ]

    def ratio(self) -> float:
        """The second side's time over the first's."""
        pairs = zip(self.first, self.second, strict=True)
        return statistics.median(second.median_ms / first.median_ms for first, second in pairs)


class Racer:
    def __init__(self, entry: Entry, folder: Path, arguments: argparse.Namespace) -> None:
        self.entry, self.folder, self.arguments = entry, folder, arguments
        start = time.perf_counter()
        self.portable = self.compile("portable")
        self.compile_seconds = time.perf_counter() - start
        self.runs = max(
            5, round(1e3 * arguments.seconds / time_ours(self.portable, entry, 1, 5).median_ms)
        )
        self.peers = [peer for peer in peers.names_for(entry) if self.is_right(peer)]

    def settings(self, threads: int) -> Settings:
        return Settings(threads, self.arguments.precision)

    def is_right(self, peer: str) -> bool:
        try:
            time_peer(peer, self.entry, self.settings(1), 1)
        except (AssertionError, RuntimeError) as error:
            print(f"  {peer} is left out: {' '.join(str(error).split())[:200]}", file=sys.stderr)
            return False
        return True

    def compile(self, name: str, *options: str) -> Path:
        precision = f"--precision={self.arguments.precision}"
        return tools.compile_model(self.entry.path, self.folder / f"{name}.so", precision, *options)

    def alternate(self, first: Callable[[], Turn], second: Callable[[], Turn]) -> Race:
        turns = [(first(), second()) for _ in range(self.arguments.rounds)]
        return Race([pair[0] for pair in turns], [pair[1] for pair in turns])

    def against_peer(self, threads: int) -> Race:
        races = [Race([], [], peer) for peer in self.peers]
        for _ in range(self.arguments.rounds):
            ours = time_ours(self.portable, self.entry, threads, self.runs)
            for race in races:
                race.first.append(ours)
                race.second.append(
                    time_peer(race.peer, self.entry, self.settings(threads), self.runs)
                )
        return min(races, key=Race.ratio)

    def against_options(self, *options: str) -> float:
        """The portable object's time over that of one compiled with `options`."""
        other = self.compile("other", *options)
        return self.alternate(
            lambda: time_ours(other, self.entry, 1, self.runs),
            lambda: time_ours(self.portable, self.entry, 1, self.runs),
        ).ratio()

    def fixed_shapes(self) -> list[str]:
        """Empty for a model whose shapes are static."""
        if self.entry.path.suffix != ".onnx":
            return []
        ports = ort.Session(self.entry.path).session.get_inputs()
        return [
            f"--input-shape={port.name}={'x'.join(map(str, array.shape))}"
            for port, array in zip(ports, self.entry.inputs, strict=True)
            if list(array.shape) != port.shape
        ]

    def costs(self, race: Race) -> list[str]:
        threads = max(self.arguments.threads)
        ours = time_ours(self.portable, self.entry, threads, 15, FRAME_MS)
        peer = time_peer(race.peer, self.entry, self.settings(threads), 15, FRAME_MS)

        def both(field: str, digits: int) -> str:
            sides = [
                statistics.median(getattr(turn, field) for turn in side)
                for side in (race.first, race.second)
            ]
            return " / ".join(f"{side:.{digits}f}" for side in sides)

        fixed = self.fixed_shapes()
        excess = arena.measure(self.entry.path, fixed, self.folder)
        return [
            both("p99_ms", 2),
            f"{ours.cpu_ms:.2f} / {peer.cpu_ms:.2f}",
            both("first_ms", 1),
            both("peak_mb", 0),
            f"{excess:.2f}" if excess else "",
            f"{self.compile_seconds:.1f}",
            " / ".join(
                f"{file.stat().st_size / 1e6:.1f}" for file in (self.portable, self.entry.path)
            ),
            f"{self.against_options('--cpu=native'):.2f}",
            f"{self.against_options(*fixed):.2f}" if fixed else "",
        ]


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    print("\n| Model | " + " | ".join(header) + " |\n|---|" + "--:|" * len(header))
    for row in rows:
        print("| " + " | ".join(row) + " |")


def print_speeds(races: dict[str, list[Race]], threads: Sequence[int]) -> None:
    def cells(race: Race) -> list[str]:
        return [race.peer, "{:.3f} / {:.3f}".format(*race.times()), f"{race.ratio():.2f}"]

    def mean_row(title: str, names: Iterable[str]) -> list[str]:
        columns = zip(*(races[name] for name in names), strict=True)
        means = [statistics.geometric_mean(map(Race.ratio, column)) for column in columns]
        return [title, *(cell for mean in means for cell in ("", "", f"**{mean:.2f}**"))]

    rows = [[f"`{name}`", *(c for race in own for c in cells(race))] for name, own in races.items()]
    hub = [make.__name__ for make in entries.HUB]
    if set(hub) < set(races):
        rows.append(mean_row("Geometric mean of the last five", hub))
    rows.append(mean_row("Geometric mean", races))
    titles = [(f"Threads: {count}", "ms", "Speed") for count in threads]
    print_table([title for own in titles for title in own], rows)


def cpu_name() -> str:
    lines = tools.command("env", "LC_ALL=C", "lscpu").splitlines()
    return next(line.split(":", 1)[1].strip() for line in lines if line.startswith("Model name"))


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="benchmarks/run.sh", description=__doc__)
    parser.add_argument("models", nargs="*", help="those of docs/performance.md by default")
    parser.add_argument("--threads", type=int, nargs="+", default=[1, 2])
    parser.add_argument(
        "--precision", choices=["float32", "bfloat16", "float16"], default="float32"
    )
    parser.add_argument("--rounds", type=int, default=5, help="turns for each side")
    parser.add_argument("--seconds", type=float, default=0.3, help="rough length of a turn")
    parser.add_argument("--costs", action="store_true", help="add latency, CPU time and memory")
    parser.add_argument("--chart", type=Path, metavar="FILE.svg", help="draw the speeds")
    arguments = parser.parse_args()
    if min(arguments.rounds, *arguments.threads) < 1:
        parser.error("--rounds and --threads must be at least 1")
    if not goldens.MANIFEST.exists():
        parser.error(goldens.MISSING_DATA)
    known = [*goldens.model_names(), *entries.MAKERS]
    for name in arguments.models:
        if name not in known:
            parser.error(f"'{name}' is not a model of the benchmark; {', '.join(known)} are")
    arguments.models = arguments.models or entries.default_names()
    return arguments


def main() -> None:
    arguments = parse_arguments()
    races, costs, wrong = {}, [], []
    for name in arguments.models:
        print(name, file=sys.stderr)
        with tempfile.TemporaryDirectory() as folder:
            entry = entries.load(name, Path(folder), arguments.precision)
            try:
                racer = Racer(entry, Path(folder), arguments)
            except AssertionError as error:
                wrong.append(f"{name} is left out, since nn-mlir is wrong: {error}")
                continue
            races[name] = [racer.against_peer(threads) for threads in arguments.threads]
            if arguments.costs:
                costs.append([f"`{name}`", *racer.costs(races[name][-1])])
    versions = (f"{peer} {metadata.version(name)}" for peer, name in peers.PACKAGES.items())
    print(
        f"{cpu_name()}; {'; '.join(versions)}; medians of {arguments.rounds} rounds. "
        "A pair is ours and the peer's. Speed is the peer's time over ours."
    )
    print_speeds(races, arguments.threads)
    if costs:
        header = ["p99, ms", "CPU ms a frame", "First result, ms", "Peak MB", "Arena over bound"]
        header += ["Compile, s", "Library / file, MB", "Portable over native", "Dynamic over fixed"]
        print_table(header, costs)
    if arguments.chart:
        speeds = {name: [race.ratio() for race in own] for name, own in races.items()}
        arguments.chart.write_text(chart.draw(speeds, arguments.threads))
    if wrong:
        sys.exit("\n".join(wrong))


if __name__ == "__main__":
    try:
        main()
    except tools.CommandError as error:
        sys.exit(str(error))
