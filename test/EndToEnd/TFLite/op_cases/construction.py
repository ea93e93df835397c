"""Ops that change the type of elements, or make a tensor from constants."""

import numpy as np

from support.tflite_writer import schema
from TFLite.op_cases.cases import generates, indices, ints, type_code
from TFLite.op_cases.element_types import types_of
from TFLite.op_cases.elementwise import broadcast_pair


@generates("CAST", count=1)
def cast(c):
    for target in types_of(c.op, 1):
        # LiteRT leaves it to the CPU what becomes of a float that does not fit.
        is_unsigned = {c.dtype.kind, target.kind} in ({"f", "u"}, {"c", "u"})
        low = 0 if is_unsigned else -100
        values = c.values([c.channels()], low, 100)
        values.flat[0] = 0
        c.add([c.operand(values)], types=[target])


@generates("BITCAST", count=1)
def bitcast(c):
    # Arbitrary bits may not make a number, so floats are only made from floats' bits.
    for target in types_of(c.op, 1):
        shape = c.shape(max_rank=2)
        if target.itemsize > c.dtype.itemsize:
            shape.append(target.itemsize // c.dtype.itemsize)
        values = c.values(shape, -1e3, 1e3)
        if target.kind in "fc":
            count = max(values.nbytes // target.itemsize, 1)
            values = np.linspace(-3, 5, count, dtype=target).view(c.dtype).reshape(shape)
        c.add([c.operand(values)], types=[target])


@generates("RFFT2D")
def fourier_transform(c):
    lengths = [c.choice([1, 1, 4, 128]), c.choice([2, 16, 64, 256, 2048])]
    shape = [c.choice([length, c.randint(1, length + 3)]) for length in lengths]
    batch = [c.randint(1, 3) for _ in range(c.randint(0, 2))]
    c.add([c.input(batch + shape), ints(lengths)], types=[np.complex64])


@generates("FILL", count=4)
def fill(c):
    c.add([indices(c, c.shape(min_rank=0)), c.operand(c.values([]))])


@generates("RANGE", count=4)
def range_(c):
    start, step = c.values([]), c.values([], 0.1, 1) * c.choice([1, -1])
    limit = start + step * c.uniform(1, 300)
    c.add([np.array(value).astype(c.dtype) for value in (start, limit, step)])


@generates("RANK", count=3)
def rank(c):
    c.add([c.input(c.shape(min_rank=0))], types=[np.int32])


@generates("BROADCAST_ARGS", count=4)
def broadcast_args(c):
    c.add([np.array(shape or [1], c.dtype) for shape in broadcast_pair(c)])


@generates("WHERE", count=3)
def where(c):
    shape = c.shape()
    kept = np.array(c.positions(shape, 2), bool)
    c.add([np.where(kept, c.values(shape), c.dtype.type(0))], types=[np.int64])


@generates("UNIQUE", count=3)
def unique(c):
    result = c.choice([np.int32, np.int64])
    values = c.values([9])[c.positions([c.channels()], 9)]
    c.add([values], schema.UniqueOptionsT(type_code(result)), types=[c.dtype, result])
