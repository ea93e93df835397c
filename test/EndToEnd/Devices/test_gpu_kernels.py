"""Each GPU kernel against NumPy, at the remainders of its tiles, with fixed and dynamic sizes."""

import itertools
import random
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pytest

from Devices.gpus import PATIENT, Gpu, ops_on_cpu
from Kernels import cases, test_block_products
from Kernels.tester import Case, Model
from support import onnx_text, tools
from support.onnx_text import floats
from support.runtime import Runtime

Family = Callable[[int, bool, str], Any]

FAMILIES: dict[Family, list[str]] = {
    cases.convolutions: ["float32", "q8", "u8", "i16xi8", "float16"],
    cases.transposed_convolutions: ["float32", "u8"],
    cases.matrix_products: ["float32", "q8", "u8", "i16xi8", "float16"],
    cases.deep_products: ["float32", "u8", "stored_float16", "stored_bfloat16"],
    cases.depthwise_convolutions: ["float32", "q8", "u8", "i16xi8"],
    cases.attentions: ["float32"],
    cases.row_chains: ["float32"],
    cases.elementwise_ops: ["float32", "q8", "int8", "int64"],
    cases.reductions: ["float32", "q8", "int32"],
    cases.pools: ["float32", "q8"],
    cases.concatenations: ["float32", "int8"],
}
SLICE = {"convolutions u8", "matrix_products float16", "depthwise_convolutions float32"}
SLICE |= {"attentions float32", "row_chains float32", "concatenations int8"}
LANES = 8


def choose(family: Family, kind: str, count: int) -> Iterator[Case]:
    for is_dynamic in True, False:
        every = list(family(LANES, is_dynamic, kind))
        random.Random(kind).shuffle(every)
        made = (make(cases.Maker(kind)) for make in every)
        # An op on a tensor that is always empty stays on the CPU.
        taken = (case for case in made if is_dynamic or all(x.values.size for x in case.runs[0]))
        yield from itertools.islice(taken, count)


def check(gpu: Gpu, runtime: Runtime, chosen: list[Case], path: Path, *options: str) -> None:
    model = Model(chosen)
    path.write_text(model.text)
    library = gpu.build(path, *options)

    def run_once(inputs: list[np.ndarray]) -> list[np.ndarray]:
        run = gpu.run(library, inputs)
        assert not ops_on_cpu(run.report)
        return run.outputs

    model.check(gpu.start(runtime, library).run)
    model.check(run_once, count=1)


@pytest.mark.parametrize(
    ("family", "kind"), [(family, kind) for family, kinds in FAMILIES.items() for kind in kinds]
)
@pytest.mark.long(
    option="--all-gpu-tests", unless=lambda family, kind: f"{family.__name__} {kind}" in SLICE
)
def test_results_match_numpy(
    family: Family, kind: str, gpu: Gpu, runtime: Runtime, all_gpu_tests: bool, tmp_path: Path
) -> None:
    options = ["--precision=float16"] if kind == "float16" else []
    chosen = list(choose(family, kind, 6 if all_gpu_tests else 1))
    check(gpu, runtime, chosen, tmp_path / "m.mlir", *options)


@pytest.mark.parametrize("tile", ["32x32", "64x32", "64x64", "128x64"])
@pytest.mark.long(option="--all-gpu-tests", unless=lambda tile: tile == "128x64")
def test_each_tile_of_a_large_product(tile: str, gpu: Gpu, tmp_path: Path) -> None:
    check_large_product(tile, gpu, tmp_path)


def check_large_product(tile: str, gpu: Gpu, folder: Path, *options: str) -> None:
    gpu.set_options(tile=tile)
    x, w = np.rint(floats(4090, 36) * 8), np.rint(floats(36, 250) * 8)
    text = "g (float[4090, 36] x) => (float[4090, 250] y) { y = MatMul(x, w) }"
    (y,) = gpu.run(onnx_text.write(text, folder, w=w), [x], *options).outputs
    np.testing.assert_array_equal(y, x @ w)


@pytest.mark.parametrize("device", ["", "plain"])
@pytest.mark.long(option="--all-gpu-tests", unless=lambda device: not device)
def test_float16_between_products_rounds_to_nearest(device: str, gpu: Gpu, tmp_path: Path) -> None:
    gpu.pretend(device)
    x, v, w = np.rint(floats(37, 36) * 9), np.rint(floats(36, 44) * 90), np.rint(floats(44, 21))
    text = """g (float[N, 36] x) => (float[N, 21] y) {
      wide = MatMul(x, v) between = Relu(wide) y = MatMul(between, w) }"""
    path = onnx_text.write(text, tmp_path, v=v, w=w)
    (y,) = gpu.run(path, [x], "--precision=float16").outputs
    between = np.maximum(x @ v, 0)
    assert (between != np.float16(between)).any()
    np.testing.assert_array_equal(y, np.float32(np.float16(between)) @ w)


@pytest.mark.parametrize("driver", ["opencl"])
@pytest.mark.parametrize(("device", "times"), [("", 1), ("doubled", 2)])
@pytest.mark.parametrize("extension", ["khr_dots", "arm_dots"])
@pytest.mark.long(option="--all-gpu-tests", unless=lambda times: times == 2)
def test_bytes_go_through_the_devices_dot_product(
    extension: str, device: str, times: int, gpu: Gpu, tmp_path: Path
) -> None:
    gpu.pretend(f"{extension} {device}")
    x, w = np.random.default_rng(0).integers(-128, 128, [2, 40, 40], np.int8)
    text = "g (int8[40, 40] x) => (int32[40, 40] y) { y = MatMulInteger(x, w) }"
    (y,) = gpu.run(onnx_text.write(text, tmp_path, w=w), [x]).outputs
    np.testing.assert_array_equal(y, times * np.int32(x) @ w)


def test_weights_in_blocks_stay_packed(
    gpu: Gpu, runtime: Runtime, all_gpu_tests: bool, tmp_path: Path
) -> None:
    matrices = test_block_products.MATRICES[:: 1 if all_gpu_tests else 7]
    library = gpu.build(test_block_products.write(tmp_path, matrices))
    assert matrices[0][0].real.astype(np.float32)[:16, 0].tobytes() not in library.read_bytes()
    checked = tools.run_model(library, [floats(2, test_block_products.DEPTH)], *PATIENT)
    assert [step["checked"] for step in checked.report["steps"]] == [True]
    execution = gpu.start(runtime, library)
    for rows in 1, 4, 0, 5, 70:
        x = floats(rows, test_block_products.DEPTH)
        for y, (matrix, _) in zip(execution.run([x]), matrices, strict=True):
            np.testing.assert_allclose(y, x @ matrix.real.T + floats(len(matrix.real)), 1e-5, 2e-6)


@pytest.mark.parametrize("device", ["", "plain"])
def test_division_is_exact(device: str, gpu: Gpu, tmp_path: Path) -> None:
    gpu.pretend(device)
    special = np.float32([0, -0.0, np.inf, -np.inf, np.nan, 3e38, -1e-30, 3, 6])
    x, y = (
        np.concatenate([grid.ravel(), noise])
        for grid, noise in zip(np.meshgrid(special, special), floats(2, 4000), strict=True)
    )
    text = "g (float[4081] x, float[4081] y) => (float[4081] z) { z = Div(x, y) }"
    (z,) = gpu.run(onnx_text.save(text, tmp_path), [x, y]).outputs
    with np.errstate(all="ignore"):
        expected = x / y
    # A GPU may flush denormals.
    np.testing.assert_allclose(z, expected, 0, np.finfo(np.float32).tiny)
    if gpu.driver == "opencl" and device:
        assert gpu.logged("options") == ["-w"]


def test_a_sum_of_81_tensors_fits_any_devices_arguments(gpu: Gpu, tmp_path: Path) -> None:
    gpu.pretend("plain")
    names = [f"x{i}" for i in range(81)]
    ports = ", ".join(f"float[300] {name}" for name in names)
    text = f"g ({ports}) => (float[300] y) {{ y = Sum({', '.join(names)}) }}"
    terms = np.rint(floats(81, 300) * 100)
    run = gpu.run(onnx_text.save(text, tmp_path), list(terms))
    assert not ops_on_cpu(run.report)
    np.testing.assert_array_equal(run.outputs[0], terms.sum(0))


def test_a_size_that_is_read_from_an_input(gpu: Gpu, runtime: Runtime, tmp_path: Path) -> None:
    text = """g (float[N, 6] x, int64[1] first, int64[1] last) => (float[M, 6] y) {
      all = Neg(x)
      some = Slice(all, first, last)
      y = Abs(some) }"""
    library = gpu.build(onnx_text.save(text, tmp_path))
    execution = gpu.start(runtime, library)
    for count, first, last in (9, 1, 5), (300, -250, 2**62), (4, 4, 9), (2, 0, -1):
        inputs = [floats(count, 6), onnx_text.ints([first]), onnx_text.ints([last])]
        np.testing.assert_array_equal(execution.run(inputs)[0], np.abs(inputs[0][first:last]))
    assert ops_on_cpu(gpu.run(library, inputs).report) <= {"nn.sizes"}


def test_a_reduction_whose_terms_fold_away(gpu: Gpu, tmp_path: Path) -> None:
    text = """g (bool[3, 300] x) => (bool[3, 1] y) <bool no = {0}, int64[1] axes = {1}> {
      none = And(x, no)
      y = ReduceMax(none, axes) }"""
    (y,) = gpu.run(onnx_text.save(text, tmp_path, 20), [floats(3, 300) > 0]).outputs
    assert y.tolist() == [[False]] * 3


@pytest.mark.parametrize("kind", ["int32", "uint32", "int8"])
def test_a_widened_integer_is_compared_with_a_constant(kind: str, gpu: Gpu, tmp_path: Path) -> None:
    # Each has a cast of its own, which fuses into its kernel.
    text = f"""g ({kind}[4] a, {kind}[4] b, {kind}[4] c) => (bool[4] x, bool[4] y, int64[4] z)
    <int64 zero = {{0}}, int64 four = {{4}}> {{
      wide_a = Cast <to = 7> (a)
      wide_b = Cast <to = 7> (b)
      wide_c = Cast <to = 7> (c)
      x = Less(wide_a, zero)
      y = Greater(wide_b, four)
      z = Clip(wide_c, zero, four) }}"""
    values = np.array([-3, 0, 3, 9]).astype(kind)
    outputs = gpu.run(onnx_text.save(text, tmp_path), [values] * 3).outputs
    onnx_text.assert_same(outputs, [values < 0, values > 4, np.int64(values).clip(0, 4)])
