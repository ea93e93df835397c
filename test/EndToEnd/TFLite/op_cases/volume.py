"""Convolutions in three dimensions."""

import math

from support.tflite_writer import schema
from TFLite.op_cases.cases import generates, ints


@generates("CONV_3D", "CONV_3D_TRANSPOSE")
def convolution_3d(c):
    kernel, strides = ([c.randint(1, 3) for _ in range(3)] for _ in range(2))
    dilations = [c.choice([1, 1, 2]) for _ in range(3)]
    extents = [(size - 1) * dilation + 1 for size, dilation in zip(kernel, dilations, strict=True)]
    volume = [c.randint(1, 2), *(extent + c.randint(0, 5) for extent in extents), c.channels()]
    padding, channels = c.padding(), c.channels()
    options = schema.Conv3DOptionsT(padding, fusedActivationFunction=c.activation())
    options.strideD, options.strideH, options.strideW = strides
    options.dilationDFactor, options.dilationHFactor, options.dilationWFactor = dilations
    weights = c.weights([*kernel, volume[4], channels])
    if c.op == "CONV_3D":
        operands, bias = [c.input(volume), weights], c.values([channels])
    else:
        is_same = padding == schema.Padding.SAME
        sizes = [
            math.ceil((size - (0 if is_same else extent - 1)) / stride)
            for size, extent, stride in zip(volume[1:4], extents, strides, strict=True)
        ]
        operands = [ints(volume), weights, c.input([volume[0], *sizes, channels])]
        bias = c.values(volume[4:])
    c.add(operands + [bias] * c.flag(), options)
