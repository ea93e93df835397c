"""The node tests that come with the onnx package, as far as a compiled model can take them."""

import functools
import warnings
import zlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnx
from filelock import FileLock
from onnx import TensorProto, numpy_helper
from onnx.backend.test.loader import load_model_tests
from onnx.reference import ReferenceEvaluator

from support import ort, tools

KNOWN_FAILURES = Path(__file__).with_name("onnx_known_failures.txt")

PLAIN_TYPES = {
    TensorProto.BOOL,
    TensorProto.FLOAT16,
    TensorProto.FLOAT,
    TensorProto.DOUBLE,
    *(getattr(TensorProto, f"{sign}INT{bits}") for sign in ("", "U") for bits in (8, 16, 32, 64)),
}
RANDOM_OPS = {"Bernoulli", "RandomUniformLike"}


def write_case(case, folder):
    folder.mkdir(parents=True, exist_ok=True)
    onnx.save(case.model, folder / "model.onnx")
    ((inputs, outputs), *_) = case.data_sets
    graph = case.model.graph
    for kind, ports, arrays in ("input", graph.input, inputs), ("output", graph.output, outputs):
        for index, (port, values) in enumerate(zip(ports, arrays, strict=True)):
            if port.type.HasField("tensor_type"):
                is_stored = isinstance(values, TensorProto)
                tensor = values if is_stored else numpy_helper.from_array(np.asarray(values))
                onnx.save_tensor(tensor, folder / f"{kind}_{index}.pb")


@functools.cache
def all_models():
    """The package computes its cases when asked, which is slow, so the build folder keeps them."""
    folder = tools.BUILD / f"onnx-{onnx.__version__}-node-tests"
    with FileLock(f"{folder}.lock"), warnings.catch_warnings(action="ignore"):
        if not (folder / "done").exists():
            for case in load_model_tests(kind="node"):
                write_case(case, folder / case.name)
            (folder / "done").touch()
    return sorted(folder.glob("*/model.onnx"))


def invert_in_float64(case):
    x, *axis = case.load("input")
    signal = np.fft.ifft(x.astype(np.float64) @ [1, 1j], axis=int(*axis or [1]))
    return [np.stack([signal.real, signal.imag], -1).astype(x.dtype)]


def evaluate(case, dtype=None):
    """In ONNX's reference evaluator."""
    inputs = [x.astype(dtype or x.dtype) for x in case.load("input")]
    feeds = dict(zip((port.name for port in case.model.graph.input), inputs, strict=True))
    return ReferenceEvaluator(case.model).run(None, feeds)


def attend_in_float64(case):
    (outputs,) = evaluate(find(case.name.removesuffix("_expanded")), np.float64)
    return [outputs.astype(np.float16)]


def run_in_onnx_runtime(case):
    return ort.Session(case.path).run(case.load("input"))


# Cases whose stored outputs are wrong, and what they are held to instead. They do not count as
# passes.
CORRECTIONS = {
    # Rounding noise, above the tolerance, where the result is zero.
    "test_dft_inverse": invert_in_float64,
    "test_dft_inverse_opset19": invert_in_float64,
    # The node has no pads, yet what ceil_mode lets a window hang over the edge counts as pads.
    "test_averagepool_3d_dilations_large_count_include_pad_is_1_ceil_mode_is_True": (
        run_in_onnx_runtime
    ),
    # These store what the op gives, and not what the float16 nodes of its expansion give. The
    # first add 0.00009 to 1. The last one's are a rounding away from the exact result, and ours
    # a rounding away on the other side.
    **{
        f"test_logsoftmax_small_log_probability_float16_axis_{axis}_expanded{opset}": evaluate
        for axis in (-1, 0, 1)
        for opset in ("", "_ver18")
    },
    "test_attention_4d_causal_fp16_expanded": attend_in_float64,
}


@dataclass(frozen=True)
class Case:
    path: Path
    model: onnx.ModelProto

    @property
    def name(self):
        return self.path.parent.name

    @property
    def ops(self):
        return {node.op_type for node in self.model.graph.node}

    def is_in_scope(self):
        graph = self.model.graph
        ports = [*graph.input, *graph.output]
        return (
            all(port.type.tensor_type.elem_type in PLAIN_TYPES for port in ports)
            and not self.ops & RANDOM_OPS
        )

    def load(self, kind):
        """Its "input" or "output" arrays."""
        data = self.path.parent
        count = len(list(data.glob(f"{kind}_*.pb")))
        return [
            numpy_helper.to_array(onnx.load_tensor(data / f"{kind}_{index}.pb"))
            for index in range(count)
        ]

    def check(self, outputs):
        """At the tolerance of ONNX's own runner."""
        wanted = CORRECTIONS[self.name](self) if self.name in CORRECTIONS else self.load("output")
        for actual, expected in zip(outputs, wanted, strict=True):
            assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
            if expected.dtype.kind == "f":
                np.testing.assert_allclose(actual, expected, rtol=1e-3, atol=1e-7)
            else:
                np.testing.assert_array_equal(actual, expected)


@functools.cache
def all_cases():
    cases = (Case(path, onnx.load(path)) for path in all_models())
    return [case for case in cases if case.is_in_scope()]


def find(name):
    return next(case for case in all_cases() if case.name == name)


def is_sampled(case, one_in=19):
    return zlib.crc32(case.name.encode()) % one_in == 0


def default_slice():
    """The smallest case of each op, and a fixed sample of the others."""
    smallest = {}
    for case in sorted(all_cases(), key=lambda case: len(case.model.graph.node)):
        for op in case.ops:
            smallest.setdefault(op, case.name)
    names = set(smallest.values())
    return [case for case in all_cases() if case.name in names or is_sampled(case)]


def one_for_each_op():
    """Of those that have a single node, and are not refused."""
    taken = (case for case in all_cases() if case.name not in known_failures())
    singles = {next(iter(case.ops)): case for case in taken if len(case.model.graph.node) == 1}
    assert len(singles) > 180
    return singles.values()


@functools.cache
def known_failures():
    """What the refusal of each listed case must say. "NAME dynamic" is one with dynamic sizes."""
    lines = KNOWN_FAILURES.read_text().splitlines()
    return dict(line.split(": ", 1) for line in lines if line and not line.startswith("#"))
