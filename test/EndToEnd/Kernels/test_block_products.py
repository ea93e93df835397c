"""Products with weights in blocks, at each remainder of their tiles, on every instruction set."""

import numpy as np
import pytest

from Kernels import isas
from support import onnx_text, tools
from support.blocks import Matrix
from support.onnx_text import floats
from support.runtime import Execution

DEPTH = 200
MATRICES = [
    (Matrix(70, DEPTH), 4),
    (Matrix(32, DEPTH, 4, 128, has_zeros=True), 4),
    (Matrix(33, DEPTH, 2, 16), 4),
    (Matrix(5, DEPTH, 8, 64, has_zeros=True), 4),
    (Matrix(64, DEPTH, 8, 32), 4),
    (Matrix(96, DEPTH, 4, 32), 0),
    (Matrix(7, DEPTH, 2, 32, has_zeros=True), 0),
    (Matrix(40, DEPTH, 8, 16, has_zeros=True), 0),
]
# The widest codes that each multiplies as bytes.
BYTE_BITS = {
    "sse2": 0,
    "avx2": 4,
    "avx512": 4,
    "avxvnni": 8,
    "avx512vnni": 8,
    "neon": 0,
    "dotprod": 8,
}


def write(folder, matrices, rows="N"):
    outputs = [f"float[{rows}, {len(matrix.real)}] y{i}" for i, (matrix, _) in enumerate(matrices)]
    nodes, weights = [], {}
    for i, (matrix, level) in enumerate(matrices):
        nodes += [f"p{i} = {matrix.multiply('x', f'w{i}', level)}", f"y{i} = Add(p{i}, b{i})"]
        weights |= {**matrix.initialisers(f"w{i}"), f"b{i}": floats(len(matrix.real))}
    text = f"g (float[{rows}, {DEPTH}] x) => ({', '.join(outputs)}) {{ {' '.join(nodes)} }}"
    return onnx_text.write(text, folder, **weights)


@pytest.mark.long(unless=lambda name: "avx512" not in name or isas.ISAS[name].is_native())
@pytest.mark.parametrize("name", BYTE_BITS)
def test_results_match_numpy(name, runtime, request, tmp_path):
    isa = isas.ISAS[name]
    library = isas.build(write(tmp_path, MATRICES), isa, tmp_path / "m.so")
    runner = request.getfixturevalue("arm_runner") if isa.is_arm() else None
    execution = None if runner else Execution(runtime, library)
    for rows in (1, 57) if runner else (*range(1, 14), 48, 49, 101):
        x = floats(rows, DEPTH)
        x[0, :32] = 0
        if runner or rows > 100:
            outputs = tools.run_model(library, [x], "--threads", 3, runner=runner).outputs
        else:
            outputs = execution.run([x])
        for y, (matrix, level) in zip(outputs, MATRICES, strict=True):
            rounded = matrix.round(x) if level == 4 and matrix.bits <= BYTE_BITS[name] else x
            expected = rounded @ matrix.real.T + floats(len(matrix.real))
            np.testing.assert_allclose(y, expected, 1e-5, 2e-6)


@pytest.mark.parametrize("rows", [1, 8, 50])
def test_fixed_rows_match_onnx_runtime(rows, tmp_path):
    onnx_text.compare(write(tmp_path, MATRICES[5:], rows), [floats(rows, DEPTH)])


@pytest.mark.parametrize("special", [np.nan, np.inf])
def test_what_is_not_finite_spoils_its_row_alone(special, tmp_path):
    x = floats(7, DEPTH)
    x[3, 77] = special
    for y in tools.run_model(write(tmp_path, MATRICES[:2]), [x]).outputs:
        assert np.isfinite(y).sum(1).tolist() == [0 if row == 3 else y.shape[1] for row in range(7)]
