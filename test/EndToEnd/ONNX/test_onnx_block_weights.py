"""Weights that are quantised in blocks stay packed, whichever form the file has."""

import ml_dtypes
import numpy as np
import pytest

from support import REPOSITORY, onnx_text, tools
from support.blocks import Matrix, pack
from support.onnx_text import floats, ints, write

MATRIX = Matrix(2000, 256, has_zeros=True)
TOKENS = [ints([1999, 0, 17, -1])]


def check(path, *inputs, room=1.1):
    library = onnx_text.compare(path, *inputs)
    # The code takes some too.
    assert library.stat().st_size < room * path.stat().st_size + 60_000


@pytest.mark.parametrize("dtype", [ml_dtypes.int4, ml_dtypes.uint4, np.int8])
@pytest.mark.parametrize("axis", [0, 1])
def test_dequantised_weights(dtype, axis, tmp_path):
    text = f"""g (float[N, 256] x) => (float[N, 2000] y) {{
      w = DequantizeLinear <axis = {axis}, block_size = 32> (codes, scales, zeros)
      y = {"Gemm <transB = 1>" if axis else "MatMul"} (x, w)
    }}"""
    shift, factor = {ml_dtypes.int4: (8, 1), ml_dtypes.uint4: (0, 1), np.int8: (8, 15)}[dtype]
    codes, zeros = (
        ((each - shift) * factor).astype(dtype) for each in (MATRIX.codes, MATRIX.zeros)
    )
    weights = {"codes": codes, "scales": MATRIX.scales / factor, "zeros": zeros}
    path = write(text, tmp_path, 21, **{name: w if axis else w.T for name, w in weights.items()})
    check(path, [floats(1, 256)], [floats(9, 256)])


def test_tied_packed_embeddings_are_stored_once(tmp_path):
    text = f"""g (int64[N] tokens) => (float[N, 256] rows, float[N, 2000] y) {{
      table = Reshape(w, flat)
      rows = com.microsoft.GatherBlockQuantized <block_size = 32> (table, tokens, w_scales, w_zeros)
      y = {MATRIX.multiply("rows", "w")}
    }}"""
    check(write(text, tmp_path, flat=ints([2000, 128]), **MATRIX.initialisers("w")), TOKENS)


@pytest.mark.parametrize("dtype", [np.float32, np.float16])
@pytest.mark.parametrize("product", ["MatMul(rows, turned)", "Gemm <transB = 1> (rows, table)"])
def test_tied_float_embeddings_are_stored_once(dtype, product, tmp_path):
    text = f"""g (int64[N] tokens) => (float[N, 256] rows, float[N, 2001] y) {{
      table = Cast <to = 1> (stored)
      rows = Gather(table, tokens)
      turned = Transpose(table)
      y = {product}
    }}"""
    check(write(text, tmp_path, stored=(floats(2001, 256) / 16).astype(dtype)), TOKENS)


@pytest.mark.parametrize(("bits", "size"), [(2, 16), (4, 128), (8, 32)])
@pytest.mark.parametrize("has_zeros", [False, True])
def test_gathering_bytes(bits, size, has_zeros, tmp_path):
    matrix = Matrix(37, 256, bits, size, has_zeros)
    weights = matrix.initialisers("w") | {"w": pack(matrix.codes, bits)}
    text = f"""g (int64[N] tokens) => (float[N, 256] y) {{
      y = com.microsoft.GatherBlockQuantized <bits = {bits}, block_size = {size}>
          (w, tokens, {", ".join(list(weights)[1:])})
    }}"""
    (y,) = tools.run_model(
        write(text, tmp_path, **weights), [ints([36, -37, 37, -38, 2**40])]
    ).outputs
    np.testing.assert_allclose(y, [*matrix.real[[36, 0]], *np.zeros([3, 256])], 1e-6)


@pytest.mark.parametrize("dtype", [ml_dtypes.int4, ml_dtypes.uint4])
@pytest.mark.parametrize(("gathered", "blocked"), [(0, 1), (1, 0), (0, 0)])
def test_gathering_nibbles(dtype, gathered, blocked, tmp_path):
    text = f"""g (int64[2, N] tokens) => (float[A, B, C] y) {{
      y = com.microsoft.GatherBlockQuantized
          <block_size = 16, gather_axis = {gathered}, quantize_axis = {blocked}> (w, tokens, scales)
    }}"""
    matrix = Matrix(48, 48, 4, 16)
    codes = (matrix.codes - 8 * (dtype == ml_dtypes.int4)).astype(dtype)
    path = write(text, tmp_path, w=codes, scales=matrix.scales if blocked else matrix.scales.T)
    onnx_text.compare(path, [ints([[47, 3], [-2, 0]])])


def test_other_ops_get_floats_on_the_cpu_and_on_a_gpu(tmp_path):
    matrix = Matrix(24, 64)
    text = f"""g (float[3, 64] x) => (float[3, 24] y, float[24, 64] z) {{
      y = {matrix.multiply("x", "w")}
      real = DequantizeLinear <block_size = 32> (bytes, w_scales)
      z = Abs(real)
    }}"""
    path = write(text, tmp_path, 21, bytes=np.int8(matrix.codes), **matrix.initialisers("w"))
    onnx_text.compare(path, [floats(3, 64)])
    on_gpu = "--devices", REPOSITORY / "examples/devices/opencl.json", "--policy=per-op"
    run = tools.run_model(path, [floats(3, 64)], *on_gpu, "--no-fallback")
    assert {step["ran_on"] for step in run.report["steps"]} == {"gpu"}
    onnx_text.assert_same(run.outputs, onnx_text.run_reference(path, [floats(3, 64)]))
