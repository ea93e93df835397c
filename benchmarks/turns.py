"""One side's turn, in a process of its own, so that it never meets the other's spinning threads."""

import multiprocessing
import re
import statistics
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from entries import Entry
from peers import LOADERS, Settings

from support import tools


@dataclass(frozen=True)
class Turn:
    median_ms: float
    p99_ms: float
    cpu_ms: float
    """Of all threads, for each run."""
    first_ms: float
    """From loading the model to its first result."""
    peak_mb: float
    """A peer's leaves out what Python and the library held before the model was loaded."""


def read_memory_mb(field: str) -> float:
    return int(re.findall(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 1024


def time_peer_here(
    peer: str, entry: Entry, settings: Settings, runs: int, interval_ms: int
) -> Turn:
    before = read_memory_mb("VmRSS")
    start = time.perf_counter()
    outputs, run = LOADERS[peer](entry, settings)
    first = time.perf_counter() - start
    peak = read_memory_mb("VmHWM") - before
    entry.check(outputs)

    times = []
    cpu_start, due = time.process_time(), time.perf_counter()
    for _ in range(runs):
        start = time.perf_counter()
        run()
        times.append(1e3 * (time.perf_counter() - start))
        if interval_ms:
            due += interval_ms / 1e3
            time.sleep(max(0, due - time.perf_counter()))
    cpu = 1e3 * (time.process_time() - cpu_start) / runs
    return Turn(statistics.median(times), sorted(times)[-1 - runs // 100], cpu, 1e3 * first, peak)


def time_peer(peer: str, entry: Entry, settings: Settings, runs: int, interval_ms: int = 0) -> Turn:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as child:
        return child.submit(time_peer_here, peer, entry, settings, runs, interval_ms).result()


def time_ours(library: Path, entry: Entry, threads: int, runs: int, interval_ms: int = 0) -> Turn:
    # The expected outputs are those of the first run, which matters to a model with state.
    once = tools.run_model(library, entry.inputs, "--threads", threads)
    entry.check(once.outputs)
    first = once.report["latency_ms"]["first"]
    options = ["--threads", threads, "--repeat", runs, "--interval-ms", interval_ms]
    report = tools.run_model(library, entry.inputs, *map(str, options)).report
    latency = report["latency_ms"]
    return Turn(latency["median"], latency["p99"], report["cpu_ms"], first, once.report["peak_mb"])
