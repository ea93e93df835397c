"""ONNX's node tests, made float64, match its reference evaluator to twelve digits."""

import math

import numpy as np
import onnx
import pytest
from onnx import TensorProto
from onnx.reference import ReferenceEvaluator

from ONNX import onnx_node_cases
from support import tools
from support.onnx_text import floats, save

KNOWN_FAILURES = dict.fromkeys(
    ["test_dft", "test_dft_axis", "test_dft_rfft", "test_stft"],
    pytest.mark.xfail(
        reason="a bin of exactly 0 gets up to 1e-12, the rounding error of the largest bins",
        raises=AssertionError,
        strict=True,
    ),
)

# The evaluator takes part of these through float32.
COARSE = {
    "DeformConv",
    "Erf",
    "Gelu",
    "GridSample",
    "GroupNormalization",
    "HardSwish",
    "LayerNormalization",
    "RMSNormalization",
}
# Their attributes or bodies fix a type, their floats are counts, or the evaluator lacks them.
UNFIT = {"BitCast", "Loop", "OneHot", "Scan", "Scatter"}


def widen(case):
    """The model with float64 in place of float32 wherever its op allows, or None."""
    model = onnx.ModelProto()
    model.CopyFrom(case.model)
    (node,) = model.graph.node
    if node.domain or node.op_type in COARSE | UNFIT:
        return None
    schema = onnx.defs.get_schema(node.op_type, model.opset_import[0].version)
    allows = {
        name: "tensor(double)" in schema.inputs[min(index, len(schema.inputs) - 1)].types
        for index, name in enumerate(node.input)
    }
    singles = [
        port for port in model.graph.input if port.type.tensor_type.elem_type == TensorProto.FLOAT
    ]
    for port in singles:
        port.type.tensor_type.elem_type = (
            TensorProto.DOUBLE if allows.get(port.name) else TensorProto.FLOAT
        )
    for port in model.graph.output:
        port.ClearField("type")
    return model if singles and allows.get(singles[0].name) else None


def pytest_generate_tests(metafunc):
    if "case" not in metafunc.fixturenames:
        return
    cases = [
        case
        for case in onnx_node_cases.all_cases()
        if len(case.model.graph.node) == 1
        and case.name not in onnx_node_cases.known_failures()
        and case.name not in onnx_node_cases.CORRECTIONS
        # The evaluator takes the root of Attention's scale, and cubic weights, in float32.
        and not case.name.endswith("_scaled")
        and "_cubic" not in case.name
        and widen(case)
    ]
    if not metafunc.config.getoption("--all-node-tests"):
        cases = {next(iter(case.ops)): case for case in cases}.values()
    cases = [pytest.param(case, marks=KNOWN_FAILURES.get(case.name, ())) for case in cases]
    metafunc.parametrize("case", cases, ids=lambda case: case.name)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_a_node_in_float64(case, tmp_path):
    model = widen(case)
    feeds = {
        # So that no input fits in a float32.
        port.name: np.asarray(x.astype("f8") * (1 + 1e-9))
        if port.type.tensor_type.elem_type == TensorProto.DOUBLE
        else x
        for port, x in zip(model.graph.input, case.load("input"), strict=True)
    }
    outputs = tools.run_model(save(model, tmp_path), list(feeds.values())).outputs
    for ours, theirs in zip(outputs, ReferenceEvaluator(model).run(None, feeds), strict=True):
        tolerance = 1e-12 if ours.dtype == np.float64 else 1e-6
        np.testing.assert_allclose(ours, theirs, tolerance, tolerance / 10)


def test_the_ops_that_the_evaluator_rounds(tmp_path):
    text = """g (double[1, 2, 3, 3] x, double[3] w, double[1, 1, 1, 2] grid) => (a, b, c, d, e) {
        a = Gelu(x) b = HardSwish(x) c = LayerNormalization<epsilon=0.5>(x, w)
        d = RMSNormalization<epsilon=0.5>(x, w) e = GridSample<align_corners=1>(x, grid) }"""
    x, w, grid = floats(1, 2, 3, 3) / np.float64(3), np.arange(3) / 7, np.array([[[[1 / 3, 0]]]])
    centred = x - x.mean(3, keepdims=True)
    expected = [
        x * (1 + np.vectorize(math.erf)(x / math.sqrt(2))) / 2,
        x * np.clip(x + 3, 0, 6) / 6,
        *(each / np.sqrt((each**2).mean(3, keepdims=True) + 0.5) * w for each in (centred, x)),
        (x[..., 1:2, 1:2] * 2 + x[..., 1:2, 2:]) / 3,
    ]
    outputs = tools.run_model(save(text, tmp_path, 23), [x, w, grid]).outputs
    for ours, theirs in zip(outputs, expected, strict=True):
        np.testing.assert_allclose(ours, theirs, 1e-13, 1e-15, strict=True)
