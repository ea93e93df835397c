"""Races the WebAssembly target against onnxruntime-web in Node, at one thread."""

import argparse
import statistics
import sys
import tempfile
from pathlib import Path

from support import goldens, tools, webassembly

PEER = tools.BUILD / "onnxruntime-web/node_modules/onnxruntime-web"


def race(model: goldens.GoldenModel, prefix: Path, seconds: float, rounds: int) -> list[float]:
    """The two sides take turns, and each keeps its best median."""
    with tempfile.TemporaryDirectory() as folder:
        module = webassembly.link(model.path, Path(folder), prefix)
        times: list[list[float]] = [[], []]
        for _ in range(rounds):
            for own, job in zip(
                times, [{}, {"peer": str(PEER), "onnx": str(model.path)}], strict=True
            ):
                run = webassembly.run(module, model.inputs, seconds=seconds, **job)
                try:
                    model.check(run.outputs)
                except AssertionError:
                    if not job:
                        raise
                    print(f"The peer misses the tolerance of {model.name}", file=sys.stderr)
                own.append(run.report["median_ms"])
    return [min(own) for own in times]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", help="the default is all shared ONNX models")
    parser.add_argument("--seconds", type=float, default=3, help="of each turn")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    webassembly.install(tools.BUILD / "wasm-race")
    print("| Model | nn-mlir, ms | onnxruntime-web, ms | Ratio |\n|---|--:|--:|--:|")
    ratios = []
    for model in map(goldens.GoldenModel, options.models or goldens.model_names()):
        if model.path.suffix == ".onnx":
            prefix = tools.BUILD / "wasm-race/prefix"
            ours, theirs = race(model, prefix, options.seconds, options.rounds)
            ratios.append(theirs / ours)
            print(f"| {model.name} | {ours:.3g} | {theirs:.3g} | {ratios[-1]:.2f} |", flush=True)
    print(f"| Geometric mean | | | {statistics.geometric_mean(ratios):.2f} |")


if __name__ == "__main__":
    main()
