"""Ops that only rearrange elements."""

import math

import numpy as np

from support.tflite_writer import schema
from TFLite.op_cases.cases import generates, indices, ints


@generates("RESHAPE")
def reshape(c):
    shape = c.shape(min_rank=2)
    target = c.sample(shape, len(shape))
    target[:2] = [c.choice([-1, math.prod(target[:2])])]
    if c.flag():
        c.add([c.input(shape), ints(target)])
    else:
        c.add([c.input(shape)], schema.ReshapeOptionsT(target))


@generates("SHAPE")
def reshape_to_a_computed_shape(c):
    """What Keras writes for a flatten whose batch size is unknown."""
    graph, x = c.graph, c.input(c.shape(min_rank=2))

    def shape_op(name, inputs, options):
        return graph.op(name, inputs, options, graph.tensor(dtype=np.int32))

    shape = shape_op(c.op, [x], schema.ShapeOptionsT(schema.TensorType.INT32))
    first = [ints([0]), ints([1]), ints([1])]
    batch = shape_op("STRIDED_SLICE", [shape, *first], schema.StridedSliceOptionsT(0, 0, 0, 0, 1))
    target = shape_op("PACK", [batch, ints(-1)], schema.PackOptionsT(2, 0))
    target.table.shape = [2]
    c.add([x, target], op="RESHAPE")


@generates("SQUEEZE")
def squeeze(c):
    shape = [c.choice([1, size]) for size in c.shape(max_rank=5)]
    ones = [axis - c.choice([0, len(shape)]) for axis, size in enumerate(shape) if size == 1]
    c.add([c.input(shape)], schema.SqueezeOptionsT(c.sample(ones, c.randint(0, len(ones)))))


@generates("EXPAND_DIMS")
def expand_dims(c):
    shape = c.shape(min_rank=0)
    c.add([c.input(shape), indices(c, c.axis(len(shape) + 1))])


@generates("TRANSPOSE", count=10)
def transpose(c):
    shape = c.shape(max_rank=5)
    order = [axis - c.choice([0, 0, len(shape)]) for axis in range(len(shape))]
    c.add([c.input(shape), ints(c.sample(order, len(order)))])


@generates("REVERSE_V2")
def reverse(c):
    shape = c.shape()
    first = c.randrange(len(shape))
    axes = c.choice([[c.axis(len(shape))], range(first, c.randint(first + 1, len(shape)))])
    c.add([c.input(shape), ints(axes)])


@generates("CONCATENATION", count=8)
def concatenation(c):
    shape = c.shape()
    axis = c.axis(len(shape))
    parts = []
    for index in range(c.randint(1, 4)):
        shape[axis] = c.randint(1, 9)
        parts.append(c.values(shape) if index and c.flag() else c.input(shape))
    c.add(parts, schema.ConcatenationOptionsT(axis))


@generates("PACK")
def pack(c):
    shape, count = c.shape(min_rank=0), c.randint(1, 4)
    options = schema.PackOptionsT(count, c.axis(len(shape) + 1))
    c.add([c.input(shape) for _ in range(count)], options)


@generates("UNPACK")
def unpack(c):
    shape, count = c.shape(), c.randint(1, 4)
    axis = c.axis(len(shape))
    shape[axis] = count
    c.add([c.input(shape)], schema.UnpackOptionsT(count, axis), results=count)


@generates("SPLIT")
def split(c):
    shape, count = c.shape(), c.randint(1, 4)
    axis = c.axis(len(shape))
    shape[axis] *= count
    c.add([ints(axis), c.input(shape)], schema.SplitOptionsT(count), results=count)


@generates("SPLIT_V")
def split_v(c):
    shape, sizes = c.shape(), [c.randint(1, 9) for _ in range(c.randint(1, 4))]
    axis = c.axis(len(shape))
    shape[axis] = sum(sizes)
    if c.flag():
        sizes[c.randrange(len(sizes))] = -1
    operands = [c.input(shape), indices(c, sizes), ints(axis)]
    c.add(operands, schema.SplitVOptionsT(len(sizes)), results=len(sizes))


@generates("SLICE", count=8)
def slice_(c):
    shape = c.shape(max_rank=5)
    begin = [c.randrange(size) for size in shape]
    sizes = [c.choice([-1, c.randint(1, size - b)]) for size, b in zip(shape, begin, strict=True)]
    begin, sizes = indices(c, [begin, sizes])
    c.add([c.input(shape), begin if -1 in sizes else c.operand(begin), sizes])


@generates("STRIDED_SLICE", count=20)
def strided_slice(c):
    shape = c.shape()
    entries = []  # each is a begin, an end, a stride and the names of the masks that hold it
    for size in shape:
        low, high = sorted(c.randrange(size) for _ in range(2))
        if c.random() < 0.2:
            begin = low - c.choice([0, size])
            entries.append((begin, begin + 1, 1, ["shrinkAxisMask"]))
            continue
        stride = c.choice([1, 1, 2, 3, -1, -2])
        # The end may lie far outside the tensor.
        if stride > 0:
            begin, end = low - c.choice([0, size]), c.choice([high + 1, 1000])
        else:
            begin, end = high - c.choice([0, size]), c.choice([low - 1 - size, -1000])
        entries.append((begin, end, stride, c.sample(["beginMask", "endMask"], c.randint(0, 2))))
    if c.flag():
        start = c.randrange(len(entries))
        entries[start : c.randint(start + 1, len(entries))] = [(0, 0, 1, ["ellipsisMask"])]
    if c.random() < 0.3:
        entries.insert(c.randint(0, len(entries)), (0, 0, 1, ["newAxisMask"]))

    options = schema.StridedSliceOptionsT()
    for position, entry in enumerate(entries):
        for mask in entry[3]:
            setattr(options, mask, getattr(options, mask) | 1 << position)
    begins, ends, strides = ints([entry[:3] for entry in entries]).T
    if c.flag():
        # As in x[i, 1:3], where only the single indices are known at run time.
        def pack(values):
            parts = [
                c.feed(ints(value)) if "shrinkAxisMask" in entry[3] else ints(value)
                for value, entry in zip(values, entries, strict=True)
            ]
            result = c.graph.tensor([len(parts)], np.int32)
            return c.graph.op("PACK", parts, schema.PackOptionsT(len(parts), 0), result)

        begins, ends = pack(begins), pack(ends)
    c.add([c.input(shape), begins, ends, strides], options)


@generates("PAD", "PADV2", count=8)
def pad(c):
    shape = c.shape(max_rank=5)
    amounts = [[c.choice([0, 0, 1, 3]) for _ in range(2)] for _ in shape]
    value = [c.values(c.choice([[], [1]]))] if c.op == "PADV2" else []
    c.add([c.input(shape), indices(c, amounts), *value])


@generates("MIRROR_PAD", count=8)
def mirror_pad(c):
    shape, symmetric = c.shape(), int(c.flag())
    amounts = [[c.randint(0, size - 1 + symmetric) for _ in range(2)] for size in shape]
    c.add([c.input(shape), indices(c, amounts)], schema.MirrorPadOptionsT(symmetric))


@generates("TILE")
def tile(c):
    shape = c.shape()
    c.add([c.input(shape), indices(c, [c.randint(1, 3) for _ in shape])])


@generates("BROADCAST_TO")
def broadcast_to(c):
    shape = c.shape(max_rank=5)
    kept = shape[c.randrange(len(shape)) :]
    c.add([c.input([c.choice([size, 1]) for size in kept]), indices(c, shape)])
    # LiteRT has no first revision of this op.
    c.model.table.operatorCodes[0].version = 2
