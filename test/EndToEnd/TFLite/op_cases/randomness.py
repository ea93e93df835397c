"""Random numbers, which their seeds decide."""

import numpy as np

from support.tflite_writer import schema
from TFLite.op_cases.cases import generates, ints


def seeds(c):
    return schema.RandomOptionsT(c.randint(1, 2**31 - 1), c.choice([0, c.randint(-(2**31), 2**31)]))


@generates("RANDOM_UNIFORM", "RANDOM_STANDARD_NORMAL", count=2)
def distribution(c):
    c.add([ints(c.shape())], seeds(c))


@generates("MULTINOMIAL", count=2)
def multinomial(c):
    logits = c.values([c.randint(1, 3), c.channels() + 1])
    logits[:, c.randrange(logits.shape[1])] = -np.inf
    c.add([c.feed(logits), ints(c.channels())], seeds(c), types=[c.choice([np.int32, np.int64])])


@generates("STABLEHLO_RNG_BIT_GENERATOR", count=4)
def bit_generator(c):
    algorithm = getattr(schema.RngAlgorithm, c.choice(["DEFAULT", "PHILOX", "THREEFRY"]))
    length = 2 if algorithm == schema.RngAlgorithm.THREEFRY else c.choice([2, 3])
    state = np.array([c.getrandbits(64) for _ in range(length)], np.uint64)
    # The counter's low word overflows.
    state[1] |= np.uint64(2**32 - 2)
    result = c.choice([np.int32, np.uint32, np.int64, np.uint64])
    options = schema.StablehloRngBitGeneratorOptionsT(algorithm)
    c.add([c.feed(state)], options, types=[np.uint64, result])
    tensors = c.graph.table.tensors
    tensors[-2].shape, tensors[-1].shape = [length], c.shape()
