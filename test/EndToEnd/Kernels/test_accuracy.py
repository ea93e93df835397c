"""Where float32 arithmetic could drift or spread a NaN, results are held to NumPy's in float64."""

import math

import numpy as np
import pytest

from support import tools
from support.onnx_text import build, floats, imported, run_reference, save
from support.runtime import Execution


def declare(shape, is_dynamic):
    return ", ".join(f"N{axis}" if is_dynamic else str(size) for axis, size in enumerate(shape))


def pixels(*shape):
    """All of one sign and on a coarse grid, so that rounding errors add up."""
    return (np.random.default_rng(0).integers(90, 110, shape) / 255).astype(np.float32)


@pytest.mark.parametrize("is_dynamic", [False, True])
@pytest.mark.parametrize(
    ("shape", "axes"),
    [
        ((1080, 1920, 3), (0, 1)),
        ((2, 1080, 1920), (1, 2)),
        ((3_000_001,), (0,)),
        ((700_001, 2, 5), (0, 2)),
    ],
)
def test_a_long_mean(shape, axes, is_dynamic, tmp_path):
    text = f"""g (float[{declare(shape, is_dynamic)}] x) => (y) {{
        y = ReduceMean<axes={list(axes)}>(x) }}"""
    x = pixels(*shape)
    (y,) = tools.run_model(save(text, tmp_path, 17), [x]).outputs
    np.testing.assert_allclose(y, x.mean(axes, np.float64, keepdims=True), 2e-6)


@pytest.mark.parametrize("is_dynamic", [False, True])
def test_a_long_product_and_running_sum(is_dynamic, tmp_path):
    depth = "N" if is_dynamic else 1_000_003
    text = f"""g (float[2, {depth}] x, float[{depth}, 3] w) => (y, z) <int64 one = {{1}}> {{
        y = MatMul(x, w) z = CumSum(x, one) }}"""
    x, w = pixels(2, 1_000_003), pixels(1_000_003, 3)
    y, z = tools.run_model(save(text, tmp_path), [x, w]).outputs
    np.testing.assert_allclose(y, x.astype("f8") @ w, 2e-6)
    np.testing.assert_allclose(z, x.cumsum(1, np.float64), 1e-7)


def test_a_nan_is_the_maximum_of_what_holds_it(tmp_path):
    text = """g (float[1, 37, 6, 6] x) => (a, b, c, d) {
        a = ReduceMax<axes=[1]>(x) b = ReduceMin<axes=[2, 3]>(x) c = ArgMax<axis=1>(x)
        d = MaxPool<kernel_shape=[3, 3], strides=[3, 3]>(x) }"""
    x = floats(1, 37, 6, 6)
    x.flat[::53] = x[0, 5] = np.nan
    expected = [x.max(1, keepdims=True), x.min((2, 3), keepdims=True), x.argmax(1, keepdims=True)]
    expected.append(x.reshape(1, 37, 2, 3, 2, 3).max((3, 5)))
    for ours, theirs in zip(
        tools.run_model(save(text, tmp_path, 17), [x]).outputs, expected, strict=True
    ):
        np.testing.assert_array_equal(ours, theirs, strict=True)


@pytest.mark.parametrize("special", [np.nan, np.inf])
@pytest.mark.parametrize(
    ("size", "strides", "pad"), [(3, [2, 2], 1), (5, [3, 2], 4), (2, [3, 1], 0)]
)
def test_a_transposed_convolution_spreads_no_special_value(size, strides, pad, special, tmp_path):
    text = f"""g (float[1, 2, H, 7] x, float[2, 3, {size}, {size}] w) => (y) {{
        y = ConvTranspose<strides={strides}, pads={[pad] * 4}>(x, w) }}"""
    inputs = [floats(1, 2, 6, 7), floats(2, 3, size, size)]
    inputs[0][0, 1, 3, 2] = special
    (y,) = tools.run_model(path := save(text, tmp_path), inputs).outputs
    np.testing.assert_allclose(y, run_reference(path, inputs)[0], 1e-5, 1e-5, strict=True)


@pytest.mark.parametrize(("element", "tolerance"), [("float", 2e-6), ("double", 1e-14)])
@pytest.mark.parametrize("length", [1, 48, 400, 37 * 41, 521, 16_000, 2 * 3 * 1009, "N"])
@pytest.mark.long(unless=lambda length, element: element == "float" or length in (48, 521))
def test_fourier_transforms(length, element, tolerance, runtime, tmp_path):
    text = f"""g ({element}[2, {length}, 2] x) => (y, z, back) {{ y = DFT(x) z = DFT<inverse=1>(x)
        n = Shape<start=1, end=2>(x) length = Squeeze(n)
        back = DFT<inverse=1, onesided=1>(x, length) }}"""
    execution = Execution(runtime, build(save(text, tmp_path, 20)))
    for size in [1, 2, 7, 256, 16_001] if length == "N" else [length]:
        x = floats(2, size, 2).astype("f4" if element == "float" else "f8")
        signal = x.astype("f8").view("c16")
        expected = [
            np.fft.fft(signal, axis=1),
            np.fft.ifft(signal, axis=1),
            np.fft.irfft(signal, size, 1),
        ]
        for ours, theirs in zip(execution.run([x]), expected, strict=True):
            theirs = np.ascontiguousarray(theirs).view("f8")
            assert ours.shape == theirs.shape
            np.testing.assert_allclose(ours, theirs, 0, tolerance * np.abs(theirs).max())


def test_no_bin_of_a_steady_signal_rounds_to_zero(tmp_path):
    """Kokoro divides by them for its phases, and has such a signal where it is not voiced."""
    text = """g (float[200, 20, 1] x, float[20] window) => (y) <int64 step = {5}> {
        y = STFT(x, step, window) }"""
    x, window = floats(200, 1, 1).repeat(20, 1), np.hanning(21)[:20].astype(np.float32)
    window[3] = np.nextafter(window[3], 1)
    (y,) = tools.run_model(save(text, tmp_path), [x, window]).outputs
    expected = np.fft.rfft(x[..., 0].astype("f8") * window)
    np.testing.assert_allclose(y.view("c8")[:, 0, :, 0], expected, 1e-6)


def test_a_constant_that_doubles_is_not_folded_without_end(tmp_path):
    steps = " ".join(f"c{i + 1} = Concat<axis=0>(c{i}, c{i})" for i in range(22))
    text = f"""g (float x) => (y) <float[2] c0 = {{1, 2}}> {{
        {steps} m = ReduceMean(c22) y = Add(m, x) }}"""
    path = save(text, tmp_path)
    assert len(imported(path)) < 4 << 20
    assert math.isclose(tools.run_model(path, [np.float32(1)]).outputs[0].item(), 2.5)


def test_padding_that_fills_half_of_a_vector(runtime, tmp_path):
    text = "g (float[N, 7] x) => (y) <int64[4] pads = {1, 0, 1, 9}> { y = Pad(x, pads) }"
    (y,) = Execution(runtime, build(save(text, tmp_path))).run([floats(3, 7)])
    np.testing.assert_array_equal(y, np.pad(floats(3, 7), [(1, 1), (0, 9)]))
