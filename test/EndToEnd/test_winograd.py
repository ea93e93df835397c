"""3x3 float convolutions with constant weights, which Winograd's method computes."""

import numpy as np
import pytest

from nn_testing import litert, tools
from nn_testing.goldens import assert_close
from nn_testing.runtime import Execution
from nn_testing.tflite_writer import Model, schema

RANDOM = np.random.default_rng(0)


def write(path, image, outputs, padding):
    """A convolution with a bias and an epilogue."""
    model = Model()
    graph = model.add_graph()
    weights = RANDOM.standard_normal([outputs, 3, 3, image[3]], np.float32)
    options = schema.Conv2DOptionsT(padding=getattr(schema.Padding, padding), strideW=1, strideH=1)
    y = graph.op("CONV_2D", [graph.input(image, name="x"), weights, weights[:, 0, 0, 0]], options)
    graph.output(graph.op("ABS", [y]))
    return model.save(path)


def kernels_of(library):
    return tools.tool("nn-run", library, "--profile")


@pytest.mark.parametrize("cpu", ["native", "x86-64"])
@pytest.mark.parametrize(
    ("image", "outputs", "padding", "places"),
    [
        ([2, 16, 12, 32], 32, "SAME", 36),
        ([1, 17, 21, 43], 29, "VALID", 36),
        ([1, 23, 10, 160], 136, "SAME", 36),
        ([24, 2, 5, 67], 70, "SAME", 16),
        ([9, 4, 8, 96], 100, "VALID", 16),
    ],
    ids=str,
)
def test_it_matches_litert(image, outputs, padding, places, cpu, runtime, tmp_path):
    path = write(tmp_path / "m.tflite", image, outputs, padding)
    library = tools.compile_model(path, tmp_path / "m.so", "--cpu", cpu)
    assert "winograd input to f32" in kernels_of(library)
    assert f", {places * image[3]}]" in kernels_of(library)
    x = RANDOM.standard_normal(image, np.float32) + 1
    (expected,) = litert.expected_outputs(path, [x])
    assert_close(Execution(runtime, library).run([x])[0], expected, 1e-5 * expected.max(), 0, "y")


@pytest.mark.parametrize("special", [np.nan, np.inf])
def test_a_value_that_is_not_finite_reaches_no_further_than_its_squares(special, tmp_path):
    path = write(tmp_path / "m.tflite", [1, 24, 24, 32], 32, "SAME")
    x = RANDOM.standard_normal([1, 24, 24, 32], np.float32)
    (expected,) = litert.expected_outputs(path, [x])
    x[0, 11, 12, 3] = special
    (y,) = tools.run_model(path, [x]).outputs
    assert not np.isfinite(y[0, 10:13, 11:14]).any()
    y[0, 8:16, 8:16] = expected[0, 8:16, 8:16]
    assert_close(y, expected, 1e-5 * expected.max(), 0, "the other pixels")
