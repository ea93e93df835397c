"""The node tests that come with the onnx package, as far as a compiled model can take them."""

import functools
import zlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto, numpy_helper

FOLDER = Path(onnx.__file__).parent / "backend/test/data/node"
KNOWN_FAILURES = Path(__file__).with_name("onnx_known_failures.txt")

PLAIN_TYPES = {
    TensorProto.BOOL,
    TensorProto.FLOAT16,
    TensorProto.FLOAT,
    TensorProto.DOUBLE,
    *(getattr(TensorProto, f"{sign}INT{bits}") for sign in ("", "U") for bits in (8, 16, 32, 64)),
}
RANDOM_OPS = {"Bernoulli", "RandomUniformLike"}


def multiply_and_saturate(a, a_scale, a_zero, b, b_scale, b_zero, scale, zero):
    sums = (a.astype(np.int32) - a_zero) @ (b.astype(np.int32) - b_zero)
    steps = np.rint(sums * (a_scale.astype(np.float64) * b_scale / scale))
    return np.clip(steps + zero, -128, 127).astype(np.int8)


def invert_in_float64(x, axis=1):
    signal = np.fft.ifft(x.astype(np.float64) @ [1, 1j], axis=int(axis))
    return np.stack([signal.real, signal.imag], -1).astype(x.dtype)


# Cases whose stored outputs contradict the specification, and so are held to NumPy instead.
# They do not count as passes. QLinearMatMul's wrap around where they should saturate, and the
# inverse DFT's have rounding noise, above the tolerance, where the result is zero.
CORRECTIONS = {
    **{
        f"test_qlinearmatmul_{rank}D_int8_float{bits}": multiply_and_saturate
        for rank in (2, 3)
        for bits in (16, 32)
    },
    "test_dft_inverse": invert_in_float64,
    "test_dft_inverse_opset19": invert_in_float64,
}


@dataclass(frozen=True)
class Case:
    name: str
    model: onnx.ModelProto

    @property
    def path(self):
        return FOLDER / self.name / "model.onnx"

    @property
    def ops(self):
        return {node.op_type for node in self.model.graph.node}

    def is_in_scope(self):
        graph = self.model.graph
        ports = [*graph.input, *graph.output]
        return (
            all(port.type.tensor_type.elem_type in PLAIN_TYPES for port in ports)
            and all(node.domain in ("", "ai.onnx") for node in graph.node)
            and not self.ops & RANDOM_OPS
            and not self.name.startswith("test_training_")
        )

    def load(self, kind):
        """Its "input" or "output" arrays."""
        data = FOLDER / self.name / "test_data_set_0"
        count = len(list(data.glob(f"{kind}_*.pb")))
        return [
            numpy_helper.to_array(onnx.load_tensor(data / f"{kind}_{index}.pb"))
            for index in range(count)
        ]

    def check(self, outputs):
        """At the tolerance of ONNX's own runner."""
        wanted = self.load("output")
        if self.name in CORRECTIONS:
            wanted = [CORRECTIONS[self.name](*self.load("input"))]
        for actual, expected in zip(outputs, wanted, strict=True):
            assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
            if expected.dtype.kind == "f":
                np.testing.assert_allclose(actual, expected, rtol=1e-3, atol=1e-7)
            else:
                np.testing.assert_array_equal(actual, expected)


@functools.cache
def all_cases():
    paths = sorted(FOLDER.glob("*/model.onnx"))
    cases = (Case(path.parent.name, onnx.load(path)) for path in paths)
    return [case for case in cases if case.is_in_scope()]


def is_sampled(case, one_in):
    return zlib.crc32(case.name.encode()) % one_in == 0


def default_slice():
    """The smallest case of each op, and a fixed sample of the others."""
    smallest = {}
    for case in sorted(all_cases(), key=lambda case: len(case.model.graph.node)):
        for op in case.ops:
            smallest.setdefault(op, case.name)
    names = set(smallest.values())
    return [case for case in all_cases() if case.name in names or is_sampled(case, 16)]


@functools.cache
def known_failures():
    """What the refusal of each listed case must say."""
    lines = KNOWN_FAILURES.read_text().splitlines()
    return dict(line.split(": ", 1) for line in lines if line and not line.startswith("#"))
