"""Times libneuralnetworks.so on one thread, and prints a Markdown table of medians.

Each start is in a process of its own. MobileNetV2's outputs are checked.
"""

import argparse
import multiprocessing
import os
import statistics
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np

from support import nnapi, tools
from support.goldens import GoldenModel
from support.nnapi_graphs import Graph
from support.runtime import Execution, Runtime
from support.tflite_writer import schema

MOBILENET = "mobilenet_v2_uint8"
OP_NAMES = {code: name for name, code in vars(schema.BuiltinOperator).items() if name.isupper()}


def get_parameters(name: str, options: Any) -> list[object]:
    """What NNAPI takes after the tensors of a TFLite op."""
    if name == "RESHAPE":
        return []
    if name == "SOFTMAX":
        return [options.beta]
    parameters: list[object] = []
    if name != "ADD":
        parameters = [options.padding + 1, options.strideW, options.strideH]
    if name == "DEPTHWISE_CONV_2D":
        parameters.append(options.depthMultiplier)
    if name == "AVERAGE_POOL_2D":
        parameters += [options.filterWidth, options.filterHeight]
    return [*parameters, options.fusedActivationFunction]


def describe_mobilenet(path: Path) -> Graph:
    """TFLite's C API cannot give its delegate a cache, so this stands in for the delegate."""
    model, graph = schema.ModelT.InitFromPackedBuf(path.read_bytes(), 0), Graph()
    source, operands = model.subgraphs[0], []
    for index, tensor in enumerate(source.tensors):
        kind = "int32" if tensor.type == schema.TensorType.INT32 else "uint8"
        scales, data = {}, model.buffers[tensor.buffer].data
        if tensor.quantization and tensor.quantization.scale is not None:
            scales = {
                "scale": tensor.quantization.scale[0],
                "zero_point": tensor.quantization.zeroPoint[0],
            }
        if data is not None and len(data):
            operands.append(graph.constant(data.view(kind).reshape(tensor.shape), **scales))
        else:
            add = (
                graph.input
                if index in source.inputs
                else graph.output
                if index in source.outputs
                else graph.tensor
            )
            operands.append(add(tensor.shape, kind, **scales))
    for op in source.operators:
        name = OP_NAMES[model.operatorCodes[op.opcodeIndex].deprecatedBuiltinCode]
        inputs = [operands[index] for index in op.inputs]
        graph.op(name, [*inputs, *get_parameters(name, op.builtinOptions)], operands[op.outputs[0]])
    return graph


def time_ms(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return 1e3 * (time.perf_counter() - start)


def compile_one_op(name: str) -> float:
    graph, library = Graph(), nnapi.Library()
    inputs: list[object] = [graph.input([1, 56, 56, 16])]
    if name == "ADD":
        inputs += [graph.input([1, 56, 56, 16]), 0]
    else:
        weights = np.random.default_rng(0).random((16, 3, 3, 16), np.float32)
        inputs += [weights, weights[:, 0, 0, 0], 1, 1, 1, 1]
    graph.op(name, inputs, graph.output([1, 56, 56, 16]))
    return time_ms(lambda: library.compilation(library.model(graph.description)))


def run_mobilenet(folder: Path, runs: int) -> list[float]:
    """To a finished compilation, to the first result, and an inference of each of the two builds.

    The builds take turns at every inference, so that a drift of the machine's speed meets both.
    """
    golden, library = GoldenModel(MOBILENET), nnapi.Library()
    model = library.model(describe_mobilenet(golden.path).description, finish=False)
    outputs = [np.zeros_like(each) for each in golden.outputs]
    start = time.perf_counter()
    model.call("finish")
    compilation = library.compilation(model, cache=folder / "cache")
    ready = 1e3 * (time.perf_counter() - start)
    execution = library.create("Execution_create", compilation)
    execution.call("setReusable", True)
    nnapi.bind(execution, golden.inputs, outputs).call("compute")
    first = 1e3 * (time.perf_counter() - start)

    ahead = Execution(Runtime(folder), folder / "ahead.so")
    bound = ahead.run(golden.inputs)
    builds: list[Callable[[], None]] = [
        lambda: execution.call("compute"),
        lambda: ahead.runtime.call("nn_execution_run", ahead.handle),
    ]
    turns = [[time_ms(each) for each in builds] for _ in range(runs)]
    golden.check(bound)
    golden.check(outputs)
    ours, theirs = np.median(turns, 0)
    return [ready, first, ours, theirs, ours / theirs]


def in_child(function: Callable[..., Any], *arguments: object) -> Any:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as child:
        return child.submit(function, *arguments).result()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=9)
    parser.add_argument("--runs", type=int, default=60, help="inferences in each round")
    arguments = parser.parse_args()
    os.environ["NN_THREADS"] = "1"
    rounds, runs, golden = range(arguments.rounds), arguments.runs, GoldenModel(MOBILENET)
    rows = {
        f"Compile one {name}, ms": [in_child(compile_one_op, name) for _ in rounds]
        for name in ("ADD", "CONV_2D")
    }
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        tools.compile_model(golden.path, folder / "ahead.so", "--cpu=native")
        rows["Compile MobileNetV2, ms"] = in_child(run_mobilenet, folder, 1)[:1]
        turns = [in_child(run_mobilenet, folder, runs) for _ in rounds]
    labels = [
        "Start it from a warm cache, ms",
        "The same, to its first result, ms",
        "Inference, ms",
        "Inference when compiled ahead of time, ms",
        "Ratio of the two",
    ]
    rows |= dict(zip(labels, map(list, zip(*turns, strict=True)), strict=True))
    print("| Measure | Median | Range |\n|---|---|---|")
    for label, values in rows.items():
        spread = f"{min(values):.2f} to {max(values):.2f}"
        print(f"| {label} | {statistics.median(values):.2f} | {spread} |")


if __name__ == "__main__":
    main()
