"""Products that the compiler replaces or moves give what ONNX Runtime gives for the originals."""

import pytest

from support import tools
from support.onnx_text import compare, floats, ints, write


def read_trace(path, inputs):
    trace = path.with_name("trace.json")
    tools.run_model(path.with_suffix(".so"), inputs, "--trace", trace)
    return trace.read_text()


@pytest.mark.parametrize(("values", "is_gathered"), [("0, 1", True), ("0.5, 1", False)])
def test_a_product_of_one_hot_rows(values, is_gathered, tmp_path):
    text = f"""g (int64[N, 4] i) => (y) <int64 depth = {{7}}, float[2] values = {{{values}}}> {{
        hot = OneHot(i, depth, values)
        rows = MatMul(hot, w)
        shifted = Add(rows, bias)
        y = Relu(shifted) }}"""
    path = write(text, tmp_path, w=floats(7, 19), bias=floats(19))
    indices = ints([[0, 6, 3, 3], [7, -1, -7, -8], [2**40, -(2**40), 1, 5]])
    compare(path, [indices], [indices[:1]])
    assert ("conv 1x1" not in read_trace(path, [indices])) == is_gathered


@pytest.mark.parametrize(
    ("mode", "sampling"),
    [("linear", "half_pixel"), ("linear", "align_corners"), ("nearest", "asymmetric")],
)
def test_a_pointwise_convolution_of_an_enlarged_image(mode, sampling, tmp_path):
    text = f"""g (float[1, 6, 5, 4] x) => (y) <float[4] scales = {{1, 1, 2, 2}}> {{
        large = Resize<mode="{mode}", coordinate_transformation_mode="{sampling}",
                       nearest_mode="floor">(x, , scales)
        sums = Conv<group=2>(large, w, bias)
        y = Relu(sums) }}"""
    path, x = write(text, tmp_path, w=floats(4, 3, 1, 1), bias=floats(4)), floats(1, 6, 5, 4)
    compare(path, [x])
    assert "conv 1x1 of [3] to f32 [1, 5, 4, 4]" in read_trace(path, [x])
