"""Arithmetic, activations and math functions."""

import numpy as np

from support.tflite_writer import schema
from TFLite.op_cases.cases import generates, ints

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


def either_constant(c, left, right):
    operands = c.choice([(c.feed, c.feed), (c.feed, np.asarray), (np.asarray, c.feed)])
    return [operands[0](left), operands[1](right)]


@generates(*FUSING_OPTIONS, "MAXIMUM", "MINIMUM", "SQUARED_DIFFERENCE", count=8)
@generates("FLOOR_DIV", "FLOOR_MOD", "LOGICAL_AND", "LOGICAL_OR", "BITWISE_XOR")
def binary(c):
    left, right = (c.values(shape, -4, 4) for shape in broadcast_pair(c))
    if c.op in ("DIV", "FLOOR_DIV", "FLOOR_MOD"):
        right = np.where(np.abs(right) < 0.25, c.dtype.type(3), right)
    if c.op.startswith("FLOOR") and c.dtype.kind == "f" and c.flag():
        # Tenths, so that many quotients lie just beside a whole number.
        left, right = (np.asarray(np.round(each, 1)) for each in (left, right))
    options = FUSING_OPTIONS[c.op](c.activation()) if c.op in FUSING_OPTIONS else None
    c.add(either_constant(c, left, right), options)


@generates("STABLEHLO_ADD", "STABLEHLO_MULTIPLY", "STABLEHLO_AND", "ATAN2", count=3)
@generates("STABLEHLO_MAXIMUM", "STABLEHLO_MINIMUM", count=3)
def binary_of_one_shape(c):
    shape = c.shape()
    c.add(either_constant(c, c.values(shape), c.values(shape)))


@generates("RIGHT_SHIFT", "STABLEHLO_SHIFT_LEFT")
def shift(c):
    width = 8 * c.dtype.itemsize
    if c.op == "RIGHT_SHIFT":
        shape, other = broadcast_pair(c)
        amounts = np.array(c.positions(other, width + 4)) - 2
    else:
        shape = c.shape()
        amounts = np.array(c.positions(shape, width))
    c.add(either_constant(c, c.values(shape, -1e6, 1e6), np.asarray(amounts).astype(c.dtype)))


@generates("EQUAL", "NOT_EQUAL", "LESS", "LESS_EQUAL", "GREATER", "GREATER_EQUAL", count=4)
def comparison(c):
    # Few values, so that many are equal.
    choices = c.values([4])
    left, right = (np.asarray(choices[np.array(c.positions(s, 4))]) for s in broadcast_pair(c))
    c.add(either_constant(c, left, right), types=[bool])


@generates("SELECT", "SELECT_V2")
def select(c):
    shape = c.shape(max_rank=5)
    if c.op == "SELECT":
        shapes = [c.choice([shape, shape[:1], []]), shape, shape]
    else:
        shapes = c.sample([shape, broadcast_source(c, shape), broadcast_source(c, shape)], 3)
    condition = np.array(c.positions(shapes[0], 2), bool)
    c.add([c.feed(condition), c.operand(c.values(shapes[1])), c.operand(c.values(shapes[2]))])
    # LiteRT keeps the stored shape of a single element.
    c.graph.table.tensors[c.graph.table.outputs[-1]].shape = shape


@generates("BUCKETIZE", count=4)
def bucketize(c):
    values = c.values(c.shape())
    boundaries = sorted(c.choices(values.astype(np.float32).ravel().tolist(), k=c.randint(1, 9)))
    c.add([c.feed(values)], schema.BucketizeOptionsT(boundaries), types=[np.int32])


@generates("POW", count=8)
def power(c):
    base, exponent = c.shape(), c.choice([[], [1]])
    if c.dtype.kind == "i":
        c.add([c.input(base, -0.4, 0.4), c.operand(ints(c.positions(base, 7)) + 1)])
    elif c.flag():
        c.add([c.input(base, 0.1, 4), c.weights(broadcast_source(c, base))])
    else:
        # A negative base has a real power only if the exponent is whole.
        whole = np.full(exponent, c.choice([1, 2, 3, 4]), c.dtype)
        c.add([c.input(base), c.feed(whole) if c.flag() else whole])


@generates("ADD_N")
def add_n(c):
    shape = c.shape()
    c.add([c.input(shape) for _ in range(c.randint(2, 5))])


@generates("ABS", "NEG", "SQUARE", "EXP", "SIN", "COS", "HARD_SWISH", "ELU", count=4)
@generates("RELU", "RELU6", "RELU_N1_TO_1", "RELU_0_TO_1", "LOGISTIC", "TANH", count=4)
@generates("SIGN", "LOGICAL_NOT", "ZEROS_LIKE", "REAL", "IMAG", "COMPLEX_ABS", count=3)
def unary(c):
    limit = c.choice([1, 8, 8, 50])
    c.add([c.input(c.shape(min_rank=0), -limit, limit)], types=[np.zeros(0, c.dtype).real.dtype])


@generates("FLOOR", "CEIL", "ROUND", count=4)
def stepped(c):
    # Quarters, so that many values lie exactly on a step.
    c.add([c.feed((np.round(c.values(c.shape(), -16, 16)) / 4).astype(c.dtype))])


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
