"""Products that the compiler replaces or moves give what ONNX Runtime gives for the originals."""

import numpy as np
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


@pytest.mark.parametrize(("passes", "products"), [(6, 1), (5, 5)])
def test_a_loop_multiplies_its_sequence_at_once_if_it_reads_every_row(passes, products, tmp_path):
    text = f"""g (float[6, 2, 5] x, float[2, 7] h) => (y) <int64 n = {{{passes}}}> {{
        y = Loop(n, , h) <body = step (int64 i, bool go, float[2, 7] old)
            => (bool on, float[2, 7] new) {{
            on = Identity(go)
            row = Gather(x, i)
            fresh = Gemm(row, w, bias)
            kept = MatMul(old, u)
            sum = Add(fresh, kept)
            new = Tanh(sum) }}> }}"""
    path = write(text, tmp_path, w=floats(5, 7), u=floats(7, 7) / 4, bias=floats(7))
    inputs = [floats(6, 2, 5), floats(2, 7)]
    compare(path, inputs)
    assert read_trace(path, inputs).count("conv 1x1 of [5]") == products


@pytest.mark.parametrize(("channels", "groups"), [(5, 1), (48, 1), (12, 12)])
def test_a_convolution_of_one_column_keeps_its_epilogue(channels, groups, tmp_path):
    text = f"""g (float[2, 90, 1, {channels}] x) => (y) {{
        planes = Transpose<perm=[0, 3, 1, 2]>(x)
        sums = Conv<group={groups}, pads=[1, 0, 1, 0]>(planes, w)
        pixels = Transpose<perm=[0, 2, 3, 1]>(sums)
        shifted = Add(pixels, positions)
        y = Relu(shifted) }}"""
    w = floats(channels, channels // groups, 3, 1) / channels
    path = write(text, tmp_path, w=w, positions=floats(90, 1, 1))
    x = floats(2, 90, 1, channels)
    compare(path, [x])
    assert "elementwise" not in read_trace(path, [x])


@pytest.mark.parametrize(("steps", "batch"), [(5, 1), (41, 3), ("T", "N")])
def test_a_recurrent_product_that_reads_its_weights_in_both_directions(steps, batch, tmp_path):
    text = f"g (float[{steps}, {batch}, 4] x) => (y) {{ y = RNN<hidden_size=150>(x, w, r) }}"
    path = write(text, tmp_path, w=floats(1, 150, 4) / 8, r=floats(1, 150, 150) / 64)
    sizes = [(4, 1), (5, 8), (3, 9)] if batch == "N" else [(steps, batch)]
    compare(path, *([floats(*size, 4)] for size in sizes))


@pytest.mark.parametrize(
    ("outputs", "taps", "attributes"),
    [
        (1, (3, 3), "pads=[1, 1, 1, 1]"),
        (3, (5, 5), "pads=[2, 0, 1, 4]"),
        (4, (2, 4), "pads=[0, 9, 0, 3], strides=[2, 1], dilations=[1, 3]"),
        (2, (1, 7), 'auto_pad="SAME_LOWER"'),
    ],
)
@pytest.mark.parametrize("sizes", ["2, 17, 9, 13", "N, 17, H, W"])
def test_a_convolution_with_few_outputs(sizes, outputs, taps, attributes, tmp_path):
    text = f"""g (float[{sizes}] x) => (y) {{
        sums = Conv<{attributes}>(x, w, bias)
        y = Relu(sums) }}"""
    path = write(text, tmp_path, w=floats(outputs, 17, *taps) / 64, bias=floats(outputs))
    x = floats(2, 17, 9, 13)
    x[1, 3, 4, 12] = np.inf
    compare(path, [x], *[[floats(1, 17, 3, 1)]] * ("N" in sizes))
    assert f"conv {taps[0]}x1" in read_trace(path, [x])
