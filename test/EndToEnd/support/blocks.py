"""Seeded weights that are quantised in blocks, as ONNX Runtime's ops store them."""

import numpy as np


def pack(codes, bits):
    """Each row starts on a byte, and each byte with its low bits."""
    count = 8 // bits
    padded = np.pad(codes, [(0, 0), (0, -codes.shape[1] % count)]).reshape(len(codes), -1, count)
    return (padded << np.arange(0, 8, bits)).sum(-1).astype(np.uint8)


class Matrix:
    def __init__(self, rows, depth, bits=4, size=32, has_zeros=False):
        generator = np.random.default_rng([rows, depth, bits, size])
        blocks = -(-depth // size)
        self.bits, self.size, self.has_zeros = bits, size, has_zeros
        self.codes = generator.integers(0, 2**bits, [rows, blocks * size])
        self.scales = np.float32(generator.uniform(-1, 1, [rows, blocks]) / 2**bits / depth**0.5)
        self.zeros = np.full([rows, blocks], 2 ** (bits - 1))
        if has_zeros:
            self.zeros = generator.integers(0, 2**bits, [rows, blocks])
        steps = self.codes - self.zeros.repeat(size, 1)
        self.real = (steps * self.scales.repeat(size, 1))[:, :depth]

    def initialisers(self, name):
        codes = pack(self.codes, self.bits).reshape(*self.scales.shape, -1)
        zeros = {f"{name}_zeros": pack(self.zeros, self.bits)} if self.has_zeros else {}
        return {name: codes, f"{name}_scales": self.scales, **zeros}

    def multiply(self, x, name, level=0):
        """The text of a node."""
        rows, depth = self.real.shape
        options = f"K = {depth}, N = {rows}, bits = {self.bits}, block_size = {self.size}"
        inputs = ", ".join([x, *self.initialisers(name)])
        return f"com.microsoft.MatMulNBits <{options}, accuracy_level = {level}> ({inputs})"

    def round(self, x):
        """What `accuracy_level` 4 may make of the input."""
        blocks = np.pad(x, [(0, 0), (0, -x.shape[1] % self.size)]).reshape(len(x), -1, self.size)
        peaks = np.abs(blocks).max(-1, keepdims=True)
        steps = np.round(blocks * (np.float32(127) / np.maximum(peaks, np.float32(1e-30))))
        return (steps * (peaks / np.float32(127))).reshape(len(x), -1)[:, : x.shape[1]]
