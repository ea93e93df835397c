"""Reductions, and the ops that normalise along an axis."""

import numpy as np

from support import litert
from support.tflite_writer import schema
from TFLite.op_cases.cases import generates, indices, ints, type_code


@generates("MEAN", "SUM", "REDUCE_MAX", "REDUCE_MIN", "REDUCE_PROD", count=8)
@generates("REDUCE_ANY", "REDUCE_ALL", count=8)
def reduce(c):
    shape = c.shape(max_rank=5)
    # Axes may repeat, and a lone one may be a scalar.
    axes = [c.axis(len(shape)) for _ in range(c.randint(1, len(shape)))]
    limits = (0.9, 1.1) if c.op == "REDUCE_PROD" else c.choice([(-2, 3), (-3, -1), (1, 3)])
    values = c.values(shape, *limits)
    if c.dtype.kind == "b":
        # Mostly the value that leaves the result open.
        values = (np.array(c.positions(shape, 12)) == 0) == (c.op == "REDUCE_ANY")
    c.add(
        [c.feed(values), ints(c.choice([axes, axes, axes[0]]))],
        schema.ReducerOptionsT(c.flag()),
    )


@generates("SOFTMAX")
def softmax(c):
    # Without the usual subtraction of the maximum, the larger values would overflow.
    offset = c.choice([0, 200])
    options = schema.SoftmaxOptionsT(c.choice([1.0, 1.0, 0.5, 2.0]))
    c.add([c.input(c.shape(), offset - 8, offset + 8)], options)


@generates("LOG_SOFTMAX")
def log_softmax(c):
    limit = c.choice([4, 100])
    c.add([c.input(c.shape(), -limit, limit)])


@generates("L2_NORMALIZATION", count=8)
def l2_normalization(c):
    # Tiny and zero vectors meet the lower bound on the norm.
    limit = c.choice([2, 2, 1e-4, 1e-8, 0])
    c.add([c.input(c.shape(), -limit, limit)], schema.L2NormOptionsT())


def with_ties(c, shape):
    choices = c.values([c.choice([3, 1000])])
    return choices[np.array(c.positions(shape, len(choices)))]


@generates("ARG_MAX", "ARG_MIN", count=8)
def arg_extreme(c):
    shape, result = c.shape(), c.choice([np.int32, np.int64])
    table = schema.ArgMaxOptionsT if c.op == "ARG_MAX" else schema.ArgMinOptionsT
    axis = indices(c, c.axis(len(shape)))
    c.add([c.operand(with_ties(c, shape)), axis], table(type_code(result)), types=[result])


@generates("TOPK_V2")
def top_k(c):
    shape = c.shape()
    k = np.array(c.choice([1, shape[-1], c.randint(1, shape[-1])]), c.choice([np.int16, np.int32]))
    c.add([c.feed(with_ties(c, shape)), k], types=[c.dtype, c.choice([np.int16, np.int32])])


@generates("CUMSUM", count=8)
def cumulative_sum(c):
    shape = c.shape()
    options = schema.CumsumOptionsT(c.flag(), c.flag())
    c.add([c.operand(c.values(shape)), ints(c.axis(len(shape)))], options)


@generates("LOCAL_RESPONSE_NORMALIZATION", count=4)
def response_normalization(c):
    # The reference kernel's window lacks its last element, unlike TensorFlow's.
    c.kernels = litert.Kernels.OPTIMISED
    radius, beta = c.choice([0, 2, 5, 60]), c.choice([0.5, 0.75, 1])
    options = schema.LocalResponseNormalizationOptionsT(
        radius, c.uniform(0.5, 2), c.uniform(0, 1), beta
    )
    c.add([c.input(c.image())], options)
