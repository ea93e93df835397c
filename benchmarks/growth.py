"""Shows how the cost of compiling and running grows, from a job to one ten times as large.

A linear cost gives a ratio of at most ten. Each model's outputs are left unchecked: the tests hold
small ones of the same forms to ONNX Runtime.
"""

import argparse
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnx
from onnx import numpy_helper

from support import Array, tools


@dataclass(frozen=True)
class Job:
    """A graph in ONNX's text syntax, its weights, and its inputs."""

    text: str
    inputs: Sequence[Array]
    weights: Sequence[tuple[str, Array]] = ()


def ones(*shape: int) -> Array:
    return np.ones(shape, np.float32)


def noise(seed: int, *shape: int) -> Array:
    return np.random.default_rng(seed).standard_normal(shape, np.float32) / 8


def chain(shape: str, count: int, step: Callable[[int], str], start: str = "") -> str:
    """`step(i)` makes `t{i + 1}`."""
    steps = " ".join(map(step, range(count)))
    return f"g (float[{shape}] t0) => (t{count}) {{ {start} {steps} }}"


def weight_tensors(count: int) -> Job:
    text = chain("1, 16", count, lambda i: f"u{i} = Add(t{i}, w{i}) t{i + 1} = Abs(u{i})")
    return Job(text, [ones(1, 16)], [(f"w{i}", noise(i, 16)) for i in range(count)])


def dense_layers(count: int) -> Job:
    text = chain("N, 16", count, lambda i: f"u{i} = MatMul(t{i}, w{i}) t{i + 1} = Relu(u{i})")
    return Job(text, [ones(1, 16)], [(f"w{i}", noise(i, 16, 16)) for i in range(count)])


def unary_ops(count: int) -> Job:
    return Job(
        chain("64", count, lambda i: f"t{i + 1} = {['Abs', 'Neg'][i % 2]}(t{i})"), [ones(64)]
    )


def concat_inputs(count: int) -> Job:
    parts = " ".join(f"p{i} = Mul(x, w{i})" for i in range(count))
    names = ", ".join(f"p{i}" for i in range(count))
    text = f"g (float[3, 16] x) => (y) {{ {parts} y = Concat<axis=1>({names}) }}"
    return Job(text, [ones(3, 16)], [(f"w{i}", noise(i, 16)) for i in range(count)])


def dynamic_concats(count: int) -> Job:
    inputs = ", ".join(f"float[N{i}, 4] x{i}" for i in range(count + 1))
    steps = " ".join(f"t{i + 1} = Concat<axis=0>(t{i}, x{i + 1})" for i in range(count))
    text = f"g ({inputs}) => (t{count}) {{ t0 = Neg(x0) {steps} }}"
    return Job(text, [ones(2, 4)] * (count + 1))


def unrolled_rnn(count: int) -> Job:
    def step(i: int) -> str:
        return f"""x{i} = Gather<axis=1>(t0, i{i}) a{i} = MatMul(x{i}, w) b{i} = MatMul(h{i}, w)
            s{i} = Add(a{i}, b{i}) h{i + 1} = Tanh(s{i}) t{i + 1} = Identity(h{i + 1})"""

    weights = [("w", noise(0, 16, 16)), ("h0", noise(1, 1, 16))]
    weights += [(f"i{i}", np.array(i)) for i in range(count)]
    return Job(chain("N, T, 16", count, step), [ones(2, count, 16)], weights)


def doubling_concats(count: int) -> Job:
    """The job is the result's size."""
    steps = round(np.log2(count))
    text = chain(
        "1", steps, lambda i: f"c{i + 1} = Concat<axis=0>(c{i}, c{i}) t{i + 1} = Add(t0, c{i + 1})"
    )
    return Job(text, [ones(1)], [("c0", ones(1))])


def appending_loop(count: int) -> Job:
    text = """g (int64 n, float[64] x) => (y) { empty = SequenceEmpty()
        all = Loop(n, "", empty) <body = b (int64 i, bool c, seq(float[64]) s) => (c, t) {
            f = Cast<to=1>(i) item = Mul(x, f) t = SequenceInsert(s, item) }>
        y = ConcatFromSequence<axis=0>(all) }"""
    return Job(text, [np.array(count), ones(64)])


def scattering_loop(count: int) -> Job:
    text = """g (int64 n, float[N, 64] x, float[1, 64] row) => (y) {
        y = Loop(n, "", x) <body = b (int64 i, bool c, float[N, 64] t) => (c, u) {
            at = Reshape(i, shape) u = ScatterND(t, at, row) }> }"""
    return Job(text, [np.array(count), ones(count, 64), ones(1, 64)], [("shape", np.array([1, 1]))])


def fourier_transform(count: int) -> Job:
    return Job(f"g (float[1, {count}, 1] x) => (y) {{ y = DFT(x) }}", [noise(0, 1, count, 1)])


def winograd_pixels(count: int) -> Job:
    text = "g (float[1, 16, H, 3840] x) => (y) { y = Conv<pads=[1, 1, 1, 1]>(x, w) }"
    return Job(text, [ones(1, 16, count // 3840, 3840)], [("w", noise(0, 16, 16, 3, 3))])


# Each with the size of its larger job.
JOBS = {
    make.__name__: (make, count)
    for make, count in [
        (weight_tensors, 20_000),
        (dense_layers, 10_000),
        (unary_ops, 250_000),
        (concat_inputs, 2_000),
        (dynamic_concats, 200),
        (unrolled_rnn, 2_000),
        (doubling_concats, 2**26),
        (appending_loop, 200_000),
        (scattering_loop, 200_000),
        (fourier_transform, 160_000),
        (winograd_pixels, 2160 * 3840),
    ]
}


def cost(*command: tools.Argument) -> tuple[float, float]:
    """CPU seconds and peak megabytes."""
    with tempfile.NamedTemporaryFile("r") as report:
        tools.command("time", "--output", report.name, "--format", "%U %S %M", *command)
        user, system, kilobytes = map(float, report.read().split())
    return max(user + system, 0.01), kilobytes / 1e3


def measure(job: Job, folder: Path) -> list[float]:
    model = onnx.parser.parse_model('<ir_version: 10, opset_import: ["" : 21]>' + job.text)
    model.graph.initializer.extend(
        numpy_helper.from_array(values, name) for name, values in job.weights
    )
    onnx.save(model, source := folder / "model.onnx")
    library = folder / "model.so"
    inputs: list[tools.Argument] = []
    for index, values in enumerate(job.inputs):
        np.save(path := folder / f"{index}.npy", values)
        inputs += ["--input", path]
    return [
        *cost(tools.BUILD / "bin/nn-compile", source, "-o", library, "--cpu", "native"),
        *cost(tools.BUILD / "bin/nn-run", library, "--threads", 1, *inputs),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(prog="benchmarks/run.sh growth", description=__doc__)
    parser.add_argument("jobs", nargs="*", default=list(JOBS), help=", ".join(JOBS))
    names = parser.parse_args().jobs
    if unknown := set(names) - set(JOBS):
        parser.error(f"there is no job {', '.join(unknown)}")
    print("| Job | Size | Compile, s | Compile, MB | Run, s | Run, MB |\n|---|" + "--:|" * 5)
    for name in names:
        make, count = JOBS[name]
        with tempfile.TemporaryDirectory() as folder:
            small, large = (measure(make(size), Path(folder)) for size in (count // 10, count))
        cells = [
            f"{first:.{digits}f} / {second:.{digits}f}"
            for first, second, digits in zip(small, large, [2, 0, 2, 0], strict=True)
        ]
        print(f"| `{name}` | {count:,} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
