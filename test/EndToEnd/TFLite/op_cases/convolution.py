"""Convolutions, matrix products and pools."""

import struct

from support.tflite_writer import schema
from TFLite.op_cases.cases import generates, ints


def window(c):
    """An image, a kernel's height and width, and options with which they fit."""
    kernel = c.choice([[1, 1], [3, 3], [c.randint(1, 5), c.randint(1, 5)]])
    options = {
        "padding": c.padding(),
        "strideH": c.choice([1, 1, 2, 3]),
        "strideW": c.choice([1, 1, 2, 3]),
        "dilationHFactor": c.choice([1, 1, 1, 2]),
        "dilationWFactor": c.choice([1, 1, 1, 3]),
        "fusedActivationFunction": c.activation(),
    }
    image = c.image()
    if options["padding"] == schema.Padding.VALID:
        image[1] += (kernel[0] - 1) * options["dilationHFactor"]
        image[2] += (kernel[1] - 1) * options["dilationWFactor"]
    return image, kernel, options


@generates("CONV_2D", count=20)
def conv(c):
    image, kernel, options = window(c)
    groups = c.choice([1, 1, 1, 2, 3])
    outputs = c.channels() * groups
    weights = c.weights([outputs, *kernel, image[3]])
    image[3] *= groups
    c.add([c.input(image), weights, c.weights([outputs])], schema.Conv2DOptionsT(**options))


@generates("DEPTHWISE_CONV_2D", count=20)
def depthwise_conv(c):
    image, kernel, options = window(c)
    multiplier = c.choice([1, 1, 1, 2, 3])
    outputs = image[3] * multiplier
    c.add(
        [c.input(image), c.weights([1, *kernel, outputs]), c.weights([outputs])],
        schema.DepthwiseConv2DOptionsT(depthMultiplier=multiplier, **options),
    )


@generates("TRANSPOSE_CONV", count=12)
def transpose_conv(c):
    kernel, strides = [c.randint(1, 4), c.randint(1, 4)], [c.randint(1, 3), c.randint(1, 3)]
    padding = c.padding()
    result = c.image(min_size=4)
    # The input has the size that a convolution of the result would give.
    reach = kernel if padding == schema.Padding.VALID else [1, 1]
    sizes = [(result[1 + i] - reach[i]) // strides[i] + 1 for i in range(2)]
    image = [result[0], *sizes, c.channels()]
    operands = [ints(result), c.weights([result[3], *kernel, image[3]]), c.input(image)]
    c.add(
        operands + [c.weights([result[3]])] * c.flag(),
        schema.TransposeConvOptionsT(padding, strides[1], strides[0], c.activation()),
    )


@generates("Convolution2DTransposeBias")
def mediapipe_transpose_conv(c):
    image, outputs = c.image(), c.channels()
    strides = [c.randint(1, 3), c.randint(1, 3)]
    kernel = [stride + c.randint(0, 2) for stride in strides]
    same = c.flag()
    # Only XNNPACK has this op, and it wants the result's shape stored.
    sizes = [(image[1 + i] - 1) * strides[i] + (strides if same else kernel)[i] for i in range(2)]
    c.add(
        [c.input(image), c.values([outputs, *kernel, image[3]]), c.values([outputs])],
        struct.pack("<3i", 1 if same else 2, strides[1], strides[0]),
    )
    c.graph.table.tensors[c.graph.table.outputs[-1]].shape = [image[0], *sizes, outputs]


@generates("FULLY_CONNECTED", count=16)
def fully_connected(c):
    shape, outputs, keep = c.shape(), c.channels() * c.choice([1, 3]), c.flag()
    depth = shape[-1] * (shape[-2] if len(shape) > 1 and not keep and c.flag() else 1)
    c.add(
        [c.input(shape), c.weights([outputs, depth]), c.choice([c.values([outputs]), None])],
        schema.FullyConnectedOptionsT(c.activation(), keepNumDims=keep),
    )


@generates("BATCH_MATMUL", count=16)
def batch_matmul(c):
    rows, depth, columns = c.channels(), c.channels(), c.channels()
    batch = [c.randint(1, 3) for _ in range(c.randint(0, 3))]
    adjoints = c.flag(), c.flag()

    def operand(matrix, adjoint):
        sizes = [c.choice([size, size, 1]) for size in batch[c.choice([0, 0, 1, 3]) :]]
        return sizes + (matrix[::-1] if adjoint else matrix)

    left, right = map(operand, [[rows, depth], [depth, columns]], adjoints)
    right = c.input(right) if c.flag() else c.values(right)
    c.add([c.input(left), right], schema.BatchMatMulOptionsT(*adjoints))


@generates("AVERAGE_POOL_2D", "MAX_POOL_2D", "L2_POOL_2D", count=10)
def pool(c):
    image, kernel, options = window(c)
    if c.random() < 0.2:
        kernel, options["padding"] = image[1:3], schema.Padding.VALID
    del options["dilationHFactor"], options["dilationWFactor"]
    options = schema.Pool2DOptionsT(filterHeight=kernel[0], filterWidth=kernel[1], **options)
    c.add([c.input(image, -8, 8)], options)
