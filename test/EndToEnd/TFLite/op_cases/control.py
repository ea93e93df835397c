"""Branches and loops."""

import numpy as np

from support.tflite_writer import schema
from TFLite.op_cases.cases import generates, ints


def integer_op(graph, name, *inputs, options=None):
    return graph.op(name, inputs, options, graph.tensor(dtype=np.int32))


def count_to(model, limit, add_inputs):
    """The two subgraphs of a loop whose first value counts up to `limit`.

    Returns both, and the body's inputs. The body's other outputs are left to the caller.
    """
    condition, body = model.add_graph("condition"), model.add_graph("body")
    operands = [condition.input([], np.int32), ints(limit)]
    add_inputs(condition)
    condition.output(condition.op("LESS", operands, result=condition.tensor([], bool)))
    inputs = [body.input([], np.int32), *add_inputs(body)]
    body.output(integer_op(body, "ADD", inputs[0], ints(1)))
    return condition, body, inputs


def branch(c, shape, op):
    graph = c.model.add_graph(op)
    x, y = graph.input(shape), graph.input(shape)
    graph.output(graph.op(op, [x, y]), graph.op("MUL", [x, c.values(shape[-1:])]))
    return graph.index


@generates("IF", count=4)
def if_else(c):
    shape = c.shape()
    options = schema.IfOptionsT(branch(c, shape, "ADD"), branch(c, shape, "SUB"))
    c.add([c.operand(np.array([c.flag()])), c.input(shape), c.weights(shape)], options, results=2)


# LiteRT mixes up the branches of several in one model.
@generates("STABLEHLO_CASE", count=1)
def case(c):
    shape = c.shape()
    options = schema.StablehloCaseOptionsT([branch(c, shape, op) for op in ("ADD", "SUB", "MUL")])
    index = c.operand(ints(c.randint(-1, 3)))
    c.add([index, c.input(shape), c.weights(shape)], options, results=2)


@generates("WHILE", count=4)
def loop(c):
    """One value is handed on as it is, one changes, and two change places."""
    shape = c.shape()
    condition, body, (_, scale, x, first, second) = count_to(
        c.model, 4, lambda graph: [graph.input(shape) for _ in range(4)]
    )
    changed = body.op("TANH", [body.op("ADD", [body.op("MUL", [x, scale]), first])])
    body.output(scale, changed, body.op("NEG", [second]), body.op("NEG", [first]))
    inputs = [c.feed(ints(c.randint(0, 4))), c.weights(shape), *(c.input(shape) for _ in range(3))]
    options = schema.WhileOptionsT(condition.index, body.index)
    c.add(inputs, options, types=[np.int32] + [np.float32] * 4)
