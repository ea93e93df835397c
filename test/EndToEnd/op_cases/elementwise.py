"""Arithmetic, activations and math functions."""

import numpy as np

from nn_testing.tflite_writer import schema
from op_cases.cases import generates

FUSING_OPTIONS = {
    "ADD": schema.AddOptionsT,
    "SUB": schema.SubOptionsT,
    "MUL": schema.MulOptionsT,
    "DIV": schema.DivOptionsT,
}


def broadcast_source(c, shape):
    """A shape that broadcasts to `shape`."""
    return [c.choice([size, size, 1]) for size in shape[c.randint(0, len(shape)) :]]


def broadcast_pair(c):
    shape = c.shape(max_rank=5)
    pair = [c.choice([shape, broadcast_source(c, shape)]) for _ in range(2)]
    return c.sample(pair, 2)


@generates(*FUSING_OPTIONS, "MAXIMUM", "MINIMUM", "SQUARED_DIFFERENCE", count=8)
def binary(c):
    left, right = (c.values(shape, -4, 4) for shape in broadcast_pair(c))
    if c.op == "DIV":
        right = np.asarray(right + np.copysign(np.float32(0.25), right))
    operands = c.choice([(c.feed, c.feed), (c.feed, np.asarray), (np.asarray, c.feed)])
    options = FUSING_OPTIONS[c.op](c.activation()) if c.op in FUSING_OPTIONS else None
    c.add([operands[0](left), operands[1](right)], options)


@generates("POW", count=8)
def power(c):
    base, exponent = c.shape(), c.choice([[], [1]])
    if c.flag():
        c.add([c.input(base, 0.1, 4), c.weights(broadcast_source(c, base))])
    else:
        # A negative base has a real power only if the exponent is whole.
        whole = np.full(exponent, c.choice([1, 2, 3, 4]), np.float32)
        c.add([c.input(base), c.feed(whole) if c.flag() else whole])


@generates("ADD_N")
def add_n(c):
    shape = c.shape()
    c.add([c.input(shape) for _ in range(c.randint(2, 5))])


@generates("ABS", "NEG", "SQUARE", "EXP", "SIN", "COS", "HARD_SWISH", "ELU", count=4)
@generates("RELU", "RELU6", "RELU_N1_TO_1", "RELU_0_TO_1", "LOGISTIC", "TANH", count=4)
def unary(c):
    limit = c.choice([1, 8, 8, 50])
    c.add([c.input(c.shape(min_rank=0), -limit, limit)])


@generates("FLOOR", "CEIL", "ROUND", count=4)
def stepped(c):
    # Quarters, so that many values lie exactly on a step.
    c.add([c.feed(np.round(c.values(c.shape(), -16, 16)) / 4)])


@generates("LOG", "SQRT", "RSQRT", count=4)
def positive_unary(c):
    c.add([c.feed(np.exp(c.values(c.shape(), -5, 5)))])


@generates("GELU")
def gelu(c):
    c.add([c.input(c.shape(), -6, 6)], schema.GeluOptionsT(c.flag()))


@generates("LEAKY_RELU")
def leaky_relu(c):
    c.add([c.input(c.shape())], schema.LeakyReluOptionsT(c.choice([0.01, 0.2, 1.5, -0.5])))


@generates("PRELU")
def prelu(c):
    shape = c.shape()
    c.add([c.input(shape), c.weights(broadcast_source(c, shape))])


@generates("DEQUANTIZE")
def half_precision_constant(c):
    shape = c.shape()
    # The smaller scale gives subnormal halves.
    scale = c.choice([1, 3e-5])
    constant = c.graph.op(c.op, [(c.values(shape) * scale).astype(np.float16)])
    c.add([c.input(shape, 1 / scale, 2 / scale), constant], schema.MulOptionsT(), op="MUL")
