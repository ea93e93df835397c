"""Small NNAPI models, and the means to run them."""

import numpy as np

from support import nnapi
from support.nnapi_graphs import Graph


def build(library, graph, finish=True):
    return library.model(graph.description, graph.referenced, finish)


def compile_graph(library, graph, *devices, **options):
    return library.compilation(build(library, graph), *devices, **options)


def floats(*values):
    return np.array(values, np.float32)


def typed(sizes, kind="TENSOR_FLOAT32", **more):
    return nnapi.operand_type({"type": kind, "dimensions": sizes} | more)


def execute(compilation, inputs, *dtypes):
    """The outputs, one for each of `dtypes`, in the shapes that the run reports."""
    execution = compilation.library.create("Execution_create", compilation)
    execution.call("enableInputAndOutputPadding", True)
    buffers = [np.zeros(1 << 15, dtype) for dtype in dtypes or [np.float32]]
    nnapi.bind(execution, inputs, buffers).call("compute")
    shapes = [nnapi.output_shape(execution, index) for index in range(len(buffers))]
    return [
        buffer[: np.prod(shape, dtype=int)].reshape(shape)
        for buffer, shape in zip(buffers, shapes, strict=True)
    ]


def run(library, graph, inputs, *dtypes):
    return execute(compile_graph(library, graph), inputs, *dtypes)


def result_of(action, *arguments):
    try:
        action(*arguments)
    except nnapi.CallError as error:
        return error.result
    return "NO_ERROR"


def adder(addend=1, input_sizes=(4,), output_sizes=(4,)):
    graph = Graph()
    graph.op("ADD", [graph.input(input_sizes), floats(addend), 0], graph.output(output_sizes))
    return graph


def counting_loop():
    """Adds 1 to its first input for as long as that is below its second."""
    condition, body, graph = Graph(), Graph(), Graph()
    condition.op(
        "LESS", [condition.input([1]), condition.input([1])], condition.output([1], "bool")
    )
    value, _ = body.input([1]), body.input([1])
    body.op("ADD", [value, floats(1), 0], body.output([1]))
    graph.op("WHILE", [condition, body, graph.input([1]), graph.input([1])], graph.output([1]))
    return graph
