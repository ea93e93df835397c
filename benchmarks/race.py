"""Races nn-mlir against LiteRT with XNNPACK, on the same files and thread counts.

The two sides take turns, each in a fresh process, so that neither meets the other's spinning
threads. A turn gives the median of its runs, and the table the median of the turns.
"""

import argparse
import multiprocessing
import statistics
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from importlib import metadata
from pathlib import Path

from nn_testing import goldens, litert, tools
from nn_testing.goldens import GoldenModel


def time_litert_here(model: GoldenModel, threads: int, runs: int) -> float:
    session = litert.Session(model.path, litert.Kernels.XNNPACK, threads)
    model.check(session.run(model.inputs))
    invoke = session.interpreter.invoke
    times = []
    for _ in range(runs):
        start = time.perf_counter_ns()
        invoke()
        times.append(time.perf_counter_ns() - start)
    return statistics.median(times) / 1e6


def time_litert(model: GoldenModel, threads: int, runs: int) -> float:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as child:
        return child.submit(time_litert_here, model, threads, runs).result()


def time_ours(library: Path, model: GoldenModel, threads: int, runs: int) -> float:
    # The goldens are those of the first run, which matters to a model with state.
    model.check(tools.run_model(library, model.inputs, "--threads", threads).outputs)
    run = tools.run_model(library, model.inputs, "--threads", threads, "--repeat", runs)
    return float(run.report["latency_ms"]["median"])


def race(library: Path, model: GoldenModel, threads: int, rounds: int, seconds: float) -> str:
    """Returns a row of the table."""
    runs = max(10, round(1000 * seconds / time_litert(model, threads, 10)))
    ours, theirs = [], []
    for _ in range(rounds):
        ours.append(time_ours(library, model, threads, runs))
        theirs.append(time_litert(model, threads, runs))
    ratios = [their / our for our, their in zip(ours, theirs, strict=True)]
    return (
        f"| `{model.name}` | {threads} | {statistics.median(ours):.3f} "
        f"| {statistics.median(theirs):.3f} | {statistics.median(ratios):.2f} "
        f"| {min(ratios):.2f} to {max(ratios):.2f} |"
    )


def cpu_name() -> str:
    lines = tools.command("env", "LC_ALL=C", "lscpu").splitlines()
    return next(line.split(":", 1)[1].strip() for line in lines if line.startswith("Model name"))


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="benchmarks/run.sh", description=__doc__)
    parser.add_argument("models", nargs="*", help="names in the manifest; all by default")
    parser.add_argument("--threads", type=int, nargs="+", default=[1, 2])
    parser.add_argument("--rounds", type=int, default=7, help="turns for each side")
    parser.add_argument("--seconds", type=float, default=0.5, help="rough length of a turn")
    arguments = parser.parse_args()
    if min(arguments.rounds, *arguments.threads) < 1:
        parser.error("--rounds and --threads must be at least 1")
    if not goldens.MANIFEST.exists():
        parser.error(goldens.MISSING_DATA)
    known = [name for name in goldens.model_names() if GoldenModel(name).path.suffix == ".tflite"]
    for name in arguments.models:
        if name not in known:
            parser.error(f"'{name}' is not a .tflite model with goldens; {', '.join(known)} are")
    arguments.models = arguments.models or known
    return arguments


def main() -> None:
    arguments = parse_arguments()
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for model in map(GoldenModel, arguments.models):
            library = tools.compile_model(model.path, Path(folder) / f"{model.name}.so")
            for threads in arguments.threads:
                rows.append(race(library, model, threads, arguments.rounds, arguments.seconds))
    print(
        f"{cpu_name()}; LiteRT {metadata.version('ai-edge-litert')} with XNNPACK; "
        f"medians of {arguments.rounds} rounds. Speed is LiteRT's time over ours.\n"
    )
    print("| Model | Threads | nn-mlir, ms | LiteRT, ms | Speed | Speed over the rounds |")
    print("|---|--:|--:|--:|--:|--:|")
    print("\n".join(rows))


if __name__ == "__main__":
    try:
        main()
    except tools.CommandError as error:
        sys.exit(str(error))
