"""Ops that change how numbers are stored."""

import numpy as np

from support.tflite_writer import Quantization, schema
from TFLite.op_cases.cases import generates


def encoding(c, dtype):
    limits = np.iinfo(dtype)
    zero_point = 0 if dtype is np.int16 else c.randint(limits.min + 20, limits.max - 20)
    return Quantization([c.uniform(2, 6) / 2**limits.bits], [zero_point])


@generates("QUANTIZE", count=9)
def quantize(c):
    dtype = c.choice([np.int8, np.uint8, np.int16])
    quantization = encoding(c, dtype)
    # Away from ties, which LiteRT's kernels do not all break the same way.
    steps = np.rint(c.values(c.shape()) / quantization.scales[0])
    real = (steps + c.values(steps.shape, -0.45, 0.45)) * quantization.scales[0]
    result = c.graph.tensor(dtype=dtype, quantization=quantization)
    c.graph.op(c.op, [c.feed(real.astype(np.float32))], result=result)
    if dtype is not np.int16 and c.flag():
        other, shift = (np.uint8, 128) if dtype is np.int8 else (np.int8, -128)
        shifted = Quantization(quantization.scales, [quantization.zero_points[0] + shift])
        result = c.graph.op(c.op, [result], result=c.graph.tensor(None, other, None, shifted))
    c.add([result], op="DEQUANTIZE")


@generates("FAKE_QUANT")
def fake_quant(c):
    options = schema.FakeQuantOptionsT(c.uniform(-2, 0.2), c.uniform(0.5, 2), c.choice([2, 4, 8]))
    c.add([c.input(c.shape())], options)
