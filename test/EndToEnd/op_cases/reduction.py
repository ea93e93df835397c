"""Reductions, and the ops that normalise along an axis."""

from nn_testing.tflite_writer import schema
from op_cases.cases import generates, ints


@generates("MEAN", "SUM", "REDUCE_MAX", "REDUCE_MIN", "REDUCE_PROD", count=8)
def reduce(c):
    shape = c.shape(max_rank=5)
    # Axes may repeat, and a lone one may be a scalar.
    axes = [c.axis(len(shape)) for _ in range(c.randint(1, len(shape)))]
    limits = (0.9, 1.1) if c.op == "REDUCE_PROD" else c.choice([(-2, 3), (-3, -1), (1, 3)])
    c.add(
        [c.input(shape, *limits), ints(c.choice([axes, axes, axes[0]]))],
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
