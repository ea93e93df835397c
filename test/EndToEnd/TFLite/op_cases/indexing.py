"""Ops that read or write at run-time indices."""

import math

import numpy as np

from support.tflite_writer import schema
from TFLite.op_cases.cases import generates, indices, ints


def small_shape(c, min_rank=0, max_rank=2):
    return [c.randint(1, 6) for _ in range(c.randint(min_rank, max_rank))]


def points(c, count_shape, sizes):
    """Coordinates in `sizes`, along a last axis."""
    return np.stack([c.positions(count_shape, size) for size in sizes], -1)


@generates("GATHER", count=10)
def gather(c):
    shape = c.shape()
    axis = c.axis(len(shape))
    batch = c.randint(0, axis % len(shape))
    picks = shape[:batch] + small_shape(c)
    if 0 < batch < len(picks) and c.flag():
        batch -= len(picks)
    positions = np.array(c.positions(picks, shape[axis]), c.choice([np.int16, np.int32, np.int64]))
    c.add([c.operand(c.values(shape)), c.operand(positions)], schema.GatherOptionsT(axis, batch))


@generates("GATHER_ND", count=8)
def gather_nd(c):
    shape = c.shape()
    picks = points(c, small_shape(c), shape[: c.randint(1, len(shape))])
    c.add([c.operand(c.values(shape)), c.operand(indices(c, picks))])


@generates("EMBEDDING_LOOKUP", count=4)
def embedding_lookup(c):
    shape = c.shape(min_rank=2)
    c.add([c.feed(ints(c.positions([c.channels()], shape[0]))), c.weights(shape)])


@generates("REVERSE_SEQUENCE")
def reverse_sequence(c):
    shape = c.shape(min_rank=2)
    axis, batch = c.sample(range(len(shape)), 2)
    lengths = indices(c, c.positions([shape[batch]], shape[axis] + 1))
    c.add([c.input(shape), c.operand(lengths)], schema.ReverseSequenceOptionsT(axis, batch))


@generates("DYNAMIC_UPDATE_SLICE", count=8)
def update_slice(c):
    shape = c.shape()
    update = [c.choice([size, c.randint(1, size)]) for size in shape]
    # A start that is out of range is clamped.
    start = indices(c, [c.randint(-2, size + 1) for size in shape])
    c.add([c.input(shape), c.input(update), c.operand(start)])


@generates("SCATTER_ND")
def scatter_nd(c):
    shape, count = c.shape(), small_shape(c, min_rank=1)
    depth = c.randint(1, len(shape))
    picks = ints(points(c, count, shape[:depth]))
    c.add([c.operand(picks), c.operand(c.values(count + shape[depth:])), ints(shape)])


@generates("SPARSE_TO_DENSE")
def sparse_to_dense(c):
    shape, count = c.shape(), c.randint(1, 9)
    picks = points(c, [count], shape)
    if len(shape) == 1 and c.flag():
        picks = picks[:, 0]
    values = c.input(c.choice([[], [count]]))
    operands = [c.operand(indices(c, picks)), indices(c, shape), values, c.operand(c.values([]))]
    c.add(operands, schema.SparseToDenseOptionsT())


@generates("SEGMENT_SUM", count=4)
def segment_sum(c):
    shape = c.shape()
    c.add([c.input(shape), ints(np.cumsum([0, *c.positions([shape[0] - 1], 2)]))])


@generates("UNSORTED_SEGMENT_SUM", "UNSORTED_SEGMENT_PROD", count=4)
@generates("UNSORTED_SEGMENT_MAX", "UNSORTED_SEGMENT_MIN", count=4)
def unsorted_segments(c):
    shape, count = c.shape(), c.randint(1, 6)
    # An id of -1 leaves its data out.
    ids = ints(c.positions(shape[: c.randint(1, len(shape))], count + 1)) - 1
    if c.flag() and ids.size >= count:
        ids.flat[:count] = range(count)
    c.add([c.input(shape, -1.2, 1.2), c.operand(ids), ints(count)])


@generates("ONE_HOT")
def one_hot(c):
    shape, depth = c.shape(min_rank=0, max_rank=3), c.channels()
    classes = indices(c, np.array(c.positions(shape, depth + 2)) - 1)
    operands = [c.feed(classes), ints(depth), c.operand(c.values([])), c.operand(c.values([]))]
    c.add(operands, schema.OneHotOptionsT(c.randint(-1, len(shape))))


@generates("MATRIX_DIAG", count=4)
def matrix_diagonal(c):
    c.add([c.input(c.shape(max_rank=3))])


@generates("MATRIX_SET_DIAG", count=4)
def set_matrix_diagonal(c):
    shape = c.shape(min_rank=2)
    shape[-2:] = c.sample(shape[-2:], 2)
    c.add([c.input(shape), c.input([*shape[:-2], min(shape[-2:])])])


def scalar_function(c, op):
    """A subgraph of two scalars, which gives `op` of them or else the second."""
    graph = c.model.add_graph("body")
    operands = [graph.input([], c.dtype) for _ in range(2)]
    graph.output(graph.op(op, operands, None, graph.tensor([], c.dtype)) if op else operands[1])
    return graph.index


class Windows:
    """The layout that StableHLO's gather and scatter share."""

    def __init__(self, c):
        self.shape = c.shape(max_rank=3)
        axes = range(len(self.shape))
        self.sizes = [c.choice([1, size, c.randint(1, size)]) for size in self.shape]
        self.dropped = [axis for axis in axes if self.sizes[axis] == 1 and c.flag()]
        self.indexed = c.sample(axes, c.randint(1, len(axes)))
        batch = small_shape(c, min_rank=1)
        kept = [self.sizes[axis] for axis in axes if axis not in self.dropped]
        rank = len(batch) + len(kept)
        self.list_axes = sorted(c.sample(range(rank), len(kept)))
        rooms = [self.shape[axis] - self.sizes[axis] + 1 for axis in self.indexed]
        self.vector_axis = c.randint(0, len(batch))
        self.starts = np.moveaxis(points(c, batch, rooms), -1, self.vector_axis)
        self.list_shape = [
            (kept if axis in self.list_axes else batch).pop(0) for axis in range(rank)
        ]


@generates("STABLEHLO_GATHER", count=8)
def gather_windows(c):
    w = Windows(c)
    options = schema.StablehloGatherOptionsT(
        w.list_axes, w.dropped, w.indexed, w.vector_axis, w.sizes
    )
    # A window that would pass the end is moved back.
    c.add([c.input(w.shape), c.operand(indices(c, w.starts + c.choice([0, 2])))], options)
    c.graph.table.tensors[c.graph.table.outputs[-1]].shape = w.list_shape


@generates("STABLEHLO_SCATTER", count=8)
def scatter_windows(c):
    w = Windows(c)
    combiners = ["STABLEHLO_ADD", "STABLEHLO_MULTIPLY", "STABLEHLO_MAXIMUM", "STABLEHLO_MINIMUM"]
    # Which of several updates of one element is the last is left open.
    is_single = w.starts.size == len(w.indexed)
    body = scalar_function(c, None if is_single else c.choice(combiners))
    options = schema.StablehloScatterOptionsT(
        False, w.list_axes, w.dropped, w.indexed, w.vector_axis, False, body
    )
    updates = c.input(w.list_shape, -1.2, 1.2)
    c.add([c.input(w.shape), c.operand(indices(c, w.starts)), updates], options)


@generates("DILATE", count=4)
def dilate(c):
    shape = c.shape()
    factors = ints([c.randint(1, 3) for _ in shape])
    c.add([c.input(shape), factors, c.operand(c.values([]))], schema.DilateOptionsT())


@generates("STABLEHLO_PAD")
def pad_inside(c):
    shape = c.shape()
    low, high = ([c.randint(-((size - 1) // 2), 3) for size in shape] for _ in range(2))
    options = schema.StablehloPadOptionsT(low, high, [c.choice([0, 0, 2]) for _ in shape])
    c.add([c.input(shape), c.operand(c.values([]))], options)


def sliding_window(c, shape):
    """Sizes, strides and dilations that fit in `shape`."""
    dilations = [c.choice([1, 1, 2]) for _ in shape]
    sizes = [c.randint(1, math.ceil(size / d)) for size, d in zip(shape, dilations, strict=True)]
    return sizes, [c.randint(1, 3) for _ in shape], dilations


@generates("REDUCE_WINDOW")
def reduce_window(c):
    shape = c.shape(max_rank=3)
    names = ["ALL", "ANY"] if c.dtype.kind == "b" else ["ADD", "MUL", "MINIMUM", "MAXIMUM"]
    options = schema.ReduceWindowOptionsT(getattr(schema.ReduceWindowFunction, c.choice(names)))
    lists = np.array(sliding_window(c, shape), np.int64)
    c.add([c.input(shape, 0.8, 1.2), c.operand(c.values([])), *lists], options)


@generates("STABLEHLO_REDUCE_WINDOW")
def reduce_padded_window(c):
    shape = c.shape(max_rank=3)
    factors = [c.choice([1, 1, 2]) for _ in shape]
    amounts = np.array([[c.randint(-((size - 1) // 2), 2) for _ in range(2)] for size in shape])
    sizes, strides, dilations = sliding_window(
        c, (np.array(shape) - 1) * factors + 1 + amounts.sum(1)
    )
    names = ["STABLEHLO_ADD", "STABLEHLO_MULTIPLY", "STABLEHLO_MAXIMUM", "STABLEHLO_MINIMUM"]
    body = scalar_function(c, c.choice(names))
    options = schema.StablehloReduceWindowOptionsT(
        sizes, strides, factors, dilations, amounts.ravel().tolist(), body
    )
    c.add([c.input(shape, 0.8, 1.2), c.operand(c.values([], 0.9, 1.1))], options)
