"""Races SmolLM2-135M in 4 bits against ONNX Runtime and llama.cpp: its prompt, and each token.

The sides take turns, each in a fresh process, and each turn's logits are checked.
"""

import argparse
import functools
import multiprocessing
import statistics
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import language_sides as sides
import numpy as np
from language_sides import Side
from race import cpu_name, print_table
from tokenizers import Tokenizer

import nn_mlir
from support import REPOSITORY, Array

MODELS = REPOSITORY / "build/language"
PROMPTS, STEPS, BATCH = (32, 2000), 32, 512
# Of the logits from ONNX Runtime's, over their norm. llama.cpp has its own quantised weights.
DISTANCES = {"nn-mlir": 0.1, "ONNX Runtime": 0.1, "llama.cpp": 0.6}


@dataclass(frozen=True)
class Turn:
    prefill_ms: float
    decode_ms: float
    logits: Array


def read_text() -> list[int]:
    tokenizer = Tokenizer.from_file(str(MODELS / "genai_int4/tokenizer.json"))
    return list(tokenizer.encode((REPOSITORY / "LICENSE").read_text() * 2).ids)


def time_ms(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return 1e3 * (time.perf_counter() - start)


def take_turn(load: Callable[[], Side], text: list[int]) -> list[Turn]:
    side, turns = load(), []

    def prefill(length: int) -> None:
        for past in range(0, length, BATCH):
            side.feed(text[past : min(past + BATCH, length)], past)

    prefill(BATCH)
    for length in PROMPTS:
        prefills = [time_ms(functools.partial(prefill, length)) for _ in range(1 + 256 // length)]
        end = length + STEPS
        steps = [time_ms(functools.partial(side.feed, [text[i]], i)) for i in range(length, end)]
        turns.append(
            Turn(statistics.median(prefills), statistics.median(steps), side.feed([text[end]], end))
        )
    return turns


def in_child(load: Callable[[], Side], text: list[int]) -> list[Turn]:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as child:
        return child.submit(take_turn, load, text).result()


def measure_bandwidth(threads: int) -> float:
    """In bytes a millisecond, for reading far more than the caches hold."""
    parts = np.split(np.ones(2**26, np.int64), threads)
    with ThreadPoolExecutor(threads) as pool:
        return 2**29 / min(time_ms(lambda: list(pool.map(np.max, parts))) for _ in range(5))


def measure_perplexity(side: Side, text: list[int]) -> float:
    losses = []
    for past in range(len(text) - 1):
        logits = side.feed([text[past]], past).astype(np.float64)
        losses.append(np.logaddexp.reduce(logits) - logits[text[past + 1]])
    return float(np.exp(np.mean(losses)))


def check(name: str, turns: list[Turn], reference: list[Turn]) -> None:
    for turn, wanted in zip(turns, reference, strict=True):
        own, expected = (each.logits - each.logits.mean() for each in (turn, wanted))
        distance = np.linalg.norm(own - expected) / np.linalg.norm(expected)
        assert distance <= DISTANCES[name], f"{name} is {distance:.1%} from ONNX Runtime"


def race(library: Path, graph: Path, threads: int, rounds: int, text: list[int]) -> list[list[str]]:
    gguf = MODELS / "q4_0.gguf"
    loaders: list[tuple[str, Callable[[], Side]]] = [
        ("ONNX Runtime", functools.partial(sides.OnnxRuntime, graph, threads)),
        ("nn-mlir", functools.partial(sides.Ours, library, threads)),
        *(
            ("llama.cpp", functools.partial(sides.LlamaCpp, gguf, threads, on))
            for on in (False, True)
        ),
    ]
    results, bandwidths = [], []
    for _ in range(rounds):
        results.append([in_child(load, text) for _, load in loaders])
        bandwidths.append(measure_bandwidth(threads))
        for (name, _), turns in zip(loaders, results[-1], strict=True):
            check(name, turns, results[-1][0])

    rows = []
    # A token reads all of the library but its embedding table, which has 16-bit floats.
    weight_bytes = library.stat().st_size - 2 * 49152 * 576
    model = nn_mlir.load(library)
    model.run(**sides.make_feed([port.name for port in model.inputs], text[:BATCH], 0))
    bytes_per_token = len(model.save_state()) / BATCH
    for index, length in enumerate(PROMPTS):
        for field in "decode_ms", "prefill_ms":
            times = np.array([[getattr(side[index], field) for side in each] for each in results])
            theirs, ours, *llama = np.median(times, 0)
            ratios = np.median(times / times[:, 1:2], 0)
            read = weight_bytes + bytes_per_token * length
            share = (
                f"{read / ours / statistics.median(bandwidths):.0%}" if field == "decode_ms" else ""
            )
            cells = [f"{ms:.2f}" for ms in (ours, theirs, min(llama))]
            title = f"{field.removesuffix('_ms').title()}, {length} tokens"
            rows.append(
                [title, str(threads), *cells, f"{ratios[0]:.2f}", f"{min(ratios[2:]):.2f}", share]
            )
    print(f"Threads: {threads}: memory gives {statistics.median(bandwidths) / 1e6:.1f} GB/s.")
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(prog="benchmarks/run.sh language", description=__doc__)
    parser.add_argument("--threads", type=int, nargs="+", default=[1, 2])
    parser.add_argument("--rounds", type=int, default=3, help="turns for each side")
    arguments = parser.parse_args()
    source, text = MODELS / "genai_int4/model.onnx", read_text()
    with tempfile.TemporaryDirectory() as folder:
        graph, library = (
            sides.keep_last_position(source, Path(folder, "m.onnx")),
            Path(folder, "m.so"),
        )
        shapes = {"input_ids": [1, None]}
        nn_mlir.compile(
            source, output=library, state=sides.STATE, last_position=["logits"], input_shapes=shapes
        )
        print(f"{cpu_name()}; medians of {arguments.rounds} rounds.")
        rows = [
            row
            for count in arguments.threads
            for row in race(library, graph, count, arguments.rounds, text)
        ]
        header = ["Threads", "nn-mlir, ms", "ONNX Runtime, ms", "llama.cpp, ms"]
        print_table(
            [*header, "Speed over ONNX Runtime", "Over llama.cpp", "Share of bandwidth"], rows
        )
        ours, theirs = (
            measure_perplexity(side, text[:1024])
            for side in (sides.Ours(library, 1), sides.OnnxRuntime(graph, 1))
        )
        print(f"\nPerplexity over 1,024 tokens: {ours:.3f}, and {theirs:.3f} in ONNX Runtime.")


if __name__ == "__main__":
    main()
