"""Convolutions with constant weights, which Winograd's method computes."""

import numpy as np
import pytest

from support import litert, onnx_text, tools
from support.goldens import assert_close
from support.runtime import Execution
from support.tflite_writer import Model, schema

RANDOM = np.random.default_rng(0)


def write(path, image, outputs, padding, taps=(3, 3), dilation=1):
    """A convolution with a bias and an epilogue."""
    model = Model()
    graph = model.add_graph()
    weights = RANDOM.standard_normal([outputs, *taps, image[3]], np.float32)
    options = schema.Conv2DOptionsT(padding=getattr(schema.Padding, padding), strideW=1, strideH=1)
    options.dilationHFactor, options.dilationWFactor = np.broadcast_to(dilation, 2).tolist()
    y = graph.op("CONV_2D", [graph.input(image, name="x"), weights, weights[:, 0, 0, 0]], options)
    graph.output(graph.op("ABS", [y]))
    return model.save(path)


def kernels_of(library):
    return tools.tool("nn-run", library, "--profile")


@pytest.mark.parametrize("cpu", ["native", "x86-64"])
@pytest.mark.parametrize(
    ("image", "outputs", "padding", "taps"),
    [
        ([2, 16, 12, 32], 32, "SAME", (3, 3)),
        ([1, 17, 21, 43], 29, "VALID", (3, 3)),
        ([1, 23, 10, 160], 136, "SAME", (3, 3)),
        ([24, 2, 5, 67], 70, "SAME", (3, 3)),
        ([9, 4, 8, 96], 100, "VALID", (3, 3)),
        ([1, 1, 301, 70], 50, "SAME", (1, 3)),
        ([2, 3, 90, 64], 33, "VALID", (1, 5)),
        ([1, 203, 1, 48], 64, "SAME", (5, 1)),
        ([1, 1, 400, 96], 96, "SAME", (1, 7)),
        ([1, 19, 17, 96], 100, "SAME", (7, 1)),
        ([2, 30, 5, 70], 64, "VALID", (3, 1)),
        ([1, 15, 18, 43], 29, "SAME", (5, 5)),
        ([2, 9, 14, 80], 48, "VALID", (5, 5)),
    ],
    ids=str,
)
def test_it_matches_litert(image, outputs, padding, taps, cpu, runtime, tmp_path):
    path = write(tmp_path / "m.tflite", image, outputs, padding, taps)
    library = tools.compile_model(path, tmp_path / "m.so", "--cpu", cpu)
    assert "winograd {}x{}".format(*(taps[::-1] if image[2] == 1 else taps)) in kernels_of(library)
    x = RANDOM.standard_normal(image, np.float32) + 1
    (expected,) = litert.expected_outputs(path, [x])
    assert_close(Execution(runtime, library).run([x])[0], expected, 1e-5 * expected.max(), 0, "y")


@pytest.mark.parametrize(
    ("image", "taps", "dilation"),
    [
        ([1, 47, 45, 40], (3, 3), (6, 6)),
        ([2, 31, 45, 32], (3, 3), (2, 5)),
        ([1, 2, 499, 64], (1, 3), (7, 64)),
        ([1, 401, 1, 96], (7, 1), (3, 1)),
        ([1, 50, 9, 64], (5, 1), (2, 3)),
        ([1, 30, 31, 32], (5, 5), (2, 2)),
    ],
    ids=str,
)
def test_a_dilated_one_matches_litert(image, taps, dilation, runtime, tmp_path):
    path = write(tmp_path / "m.tflite", image, 96, "SAME", taps, dilation)
    library = tools.compile_model(path, tmp_path / "m.so", "--cpu=native")
    assert "winograd" in kernels_of(library)
    x = RANDOM.standard_normal(image, np.float32) + 1
    (expected,) = litert.expected_outputs(path, [x])
    assert_close(Execution(runtime, library).run([x])[0], expected, 1e-5 * expected.max(), 0, "y")


@pytest.mark.parametrize(
    ("image", "dilation", "taps"),
    [
        ([2, 22, 23, 32], 1, (3, 3)),
        ([24, 2, 5, 67], 1, (3, 3)),
        ([2, 22, 25, 32], 3, (3, 3)),
        ([2, 13, 14, 32], 1, (5, 5)),
        ([2, 23, 9, 48], 1, (5, 1)),
    ],
    ids=str,
)
def test_a_value_that_is_not_finite_reaches_only_the_outputs_that_read_it(
    image, dilation, taps, runtime, tmp_path
):
    path = write(tmp_path / "m.tflite", image, 70, "SAME", taps, dilation)
    library = tools.compile_model(path, tmp_path / "m.so", "--cpu=native")
    assert "winograd" in kernels_of(library)
    x = RANDOM.standard_normal(image, np.float32)
    (expected,) = litert.expected_outputs(path, [x])
    atol = 1e-5 * expected.max()
    # LiteRT's convolution clamps infinities, so it cannot give them.
    for index, special in enumerate([np.nan, np.inf, -np.inf] * 2):
        batch, row, column = index % 2, *RANDOM.integers(image[1:3])
        changed, wanted = x.copy(), expected.copy()
        changed[batch, row, column, index] = special
        rows, columns = (
            np.isin(abs(np.arange(size) - at), np.arange(count // 2 + 1) * dilation)
            for size, at, count in zip(image[1:3], (row, column), taps, strict=True)
        )
        wanted[batch, np.outer(rows, columns)] = abs(special)
        np.testing.assert_allclose(Execution(runtime, library).run([changed])[0], wanted, 0, atol)


@pytest.mark.parametrize("options", [[], ["--input-shape", "x=?x?x?x24"]], ids=["fixed", "dynamic"])
def test_a_large_image_goes_in_ranges(options, runtime, tmp_path):
    path = write(tmp_path / "m.tflite", [2, 131, 121, 24], 24, "SAME")
    library = tools.compile_model(path, tmp_path / "m.so", "--cpu=native", *options)
    for image in [[2, 131, 121, 24], [1, 3, 2, 24], [1, 150, 101, 24]][: 3 if options else 1]:
        x = RANDOM.standard_normal(image, np.float32)
        (expected,) = litert.Session(path, litert.Kernels.OPTIMISED).run([x])
        assert_close(
            Execution(runtime, library).run([x])[0], expected, 1e-5 * expected.max(), 0, "y"
        )


@pytest.mark.parametrize("taps", [(3, 1), (5, 1), (1, 5)], ids=str)
def test_a_line_of_bytes_is_exact(taps, tmp_path):
    text = """g (uint8[1, 96, 22, 21] x) => (y) <uint8 zero = {128}> {
        y = ConvInteger<auto_pad="SAME_UPPER">(x, w, zero, zero) }"""
    path = onnx_text.write(text, tmp_path, w=RANDOM.integers(256, size=(96, 96, *taps), dtype="u1"))
    library = tools.compile_model(path, tmp_path / "m.so", "--cpu=x86-64")
    assert "winograd" in kernels_of(library)
    inputs = [RANDOM.integers(256, size=(1, 96, 22, 21), dtype="u1")]
    expected = onnx_text.run_reference(path, inputs)
    onnx_text.assert_same(tools.run_model(library, inputs).outputs, expected)
