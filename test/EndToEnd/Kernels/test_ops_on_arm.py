"""The source formats' op tests, under qemu-user, on each Arm set that has code for them."""

import pytest

from Kernels.isas import ISAS
from ONNX import onnx_node_cases
from support import tools
from TFLite import test_quantized_ops as quantized
from TFLite.op_cases import GENERATORS, write_cases

BYTE_PRODUCTS = "qlinearconv", "qlinearmatmul", "convinteger", "matmulinteger"


def choose(isa):
    return "--target=aarch64-linux-gnu", "--cpu", ISAS[isa].cpu


def list_sets(multiplies_bytes):
    return ["neon", "dotprod", "i8mm"] if multiplies_bytes else ["neon"]


@pytest.mark.long(unless=lambda op: op == "FULLY_CONNECTED")
@pytest.mark.parametrize("op", sorted(GENERATORS))
def test_a_tflite_op_matches_litert(op, seed, arm_runner, tmp_path):
    cases = write_cases(op, f"neon {seed}", tmp_path / "model.tflite")
    library = tools.compile_model(cases.path, tmp_path / "model.so", *choose("neon"))
    run = tools.run_model(library, cases.inputs, runner=arm_runner)
    cases.check(run.outputs, cases.expected_outputs())


@pytest.mark.long
@pytest.mark.parametrize(
    ("op", "scheme", "isa"),
    [
        (op, scheme, isa)
        for op, scheme, cpu in quantized.COMBINATIONS
        if cpu == "native"
        for isa in list_sets(op in quantized.PRODUCTS)
    ],
)
def test_a_quantised_op_matches_litert(op, scheme, isa, seed, arm_runner, tmp_path):
    name = f"{scheme} {isa} {seed}"
    quantized.check_op(op, scheme, name, tmp_path, choose(isa), runner=arm_runner)


@pytest.mark.long
@pytest.mark.parametrize(
    ("name", "isa"),
    [
        (case.name, isa)
        for case in onnx_node_cases.all_cases()
        if case.name not in onnx_node_cases.known_failures()
        for isa in list_sets(any(word in case.name for word in BYTE_PRODUCTS))
    ],
)
def test_an_onnx_node_gives_its_outputs(name, isa, arm_runner, tmp_path):
    case = onnx_node_cases.find(name)
    library = tools.compile_model(case.path, tmp_path / "model.so", *choose(isa))
    case.check(tools.run_model(library, case.load("input"), runner=arm_runner).outputs)
