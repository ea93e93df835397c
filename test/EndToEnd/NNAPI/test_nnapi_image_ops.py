"""Operations on images follow their formulas, over seeded shapes, layouts and parameters."""

import itertools

import numpy as np
import pytest

from NNAPI.nnapi_trials import ALL_KINDS, FLOATS, Encoding, activate, in_layout

SAME, VALID = 1, 2


def draw_image(trial, channels, least_side=1):
    is_nchw, sides = trial.flag(), trial.size(least_side, least_side + 6, 2)
    values = trial.random.uniform(-1, 1, (trial.size(1, 2), *sides, channels))
    return trial.image(values, is_nchw), is_nchw


def draw_padding(trial, image, extents, strides):
    """Its parameters, and the margins of the height and the width."""
    if (scheme := trial.choose(SAME, VALID, None)) is None:
        margins = [trial.size(0, extent - 1, 2) for extent in extents]
        return [*margins[1], *margins[0]], margins
    totals = [
        max((size - 1) // stride * stride + extent - size, 0) * (scheme == SAME)
        for size, extent, stride in zip(image.shape[1:3], extents, strides, strict=True)
    ]
    return [scheme], [(total // 2, total - total // 2) for total in totals]


def windows(image, margins, extents, strides, filler):
    """[batch, row, column, channel, window's row, window's column]"""
    padded = np.pad(image, [(0, 0), *margins, (0, 0)], constant_values=filler)
    views = np.lib.stride_tricks.sliding_window_view(padded, extents, (1, 2))
    return views[:, :: strides[0], :: strides[1]]


def draw_filter(trial, x, shape, axis):
    """The operands of a filter and its bias, and their real values."""
    weights, bias = trial.random.uniform(-1, 1, shape), trial.random.uniform(-1, 1, shape[axis])
    if not trial.is_quantized or trial.flag():
        weights = trial.tensor(weights)
        scale = x.encoding.scale * weights.encoding.scale
        bias = trial.tensor(bias, Encoding("TENSOR_INT32", scale) if scale else None)
        return [weights, bias], weights.values, bias.values
    scales = trial.random.uniform(0.002, 0.01, shape[axis]).astype(np.float32)
    weights = trial.tensor(
        weights * 127,
        Encoding("TENSOR_QUANT8_SYMM_PER_CHANNEL"),
        channel_quant={"channel_dim": axis, "scales": scales},
    )
    bias = trial.tensor(bias * 9000, Encoding("TENSOR_INT32"))
    real_weights = weights.values * scales.reshape(-1, *[1] * (3 - axis))
    return [weights, bias], real_weights, bias.values * scales * x.encoding.scale


@pytest.mark.parametrize("kind", ALL_KINDS)
@pytest.mark.parametrize("operation", ["CONV_2D", "DEPTHWISE_CONV_2D", "GROUPED_CONV_2D"])
def test_convolution(trial, operation):
    is_depthwise, is_grouped = operation.startswith("DEPTH"), operation.startswith("GROUP")
    groups = trial.size(1, 4) if is_depthwise or is_grouped else 1
    reads, writes = 1 if is_depthwise else trial.size(1, 5), trial.size(1, 5)
    sides, strides, activation = trial.size(1, 3, 2), trial.size(1, 3, 2), trial.size(0, 3)
    dilations = [1, 1] if is_grouped else trial.size(1, 2, 2)
    extents = [(side - 1) * step + 1 for side, step in zip(sides, dilations, strict=True)]
    x, is_nchw = draw_image(trial, groups * reads, max(extents))
    shape = (1, *sides, groups * writes) if is_depthwise else (groups * writes, *sides, reads)
    operands, weights, bias = draw_filter(trial, x, shape, 3 * is_depthwise)
    padding, margins = draw_padding(trial, x.values, extents, strides)

    taps = windows(x.values, margins, extents, strides, 0)[..., :: dilations[0], :: dilations[1]]
    weights = weights.transpose(3, 1, 2, 0) if is_depthwise else weights
    sums = np.einsum(
        "nijgcuv,gouvc->nijgo",
        taps.reshape(*taps.shape[:3], groups, reads, *sides),
        weights.reshape(groups, writes, *sides, reads),
    )
    y = activate(sums.reshape(*taps.shape[:3], -1) + bias, activation)
    counts = [writes] * is_depthwise + [groups] * is_grouped
    inputs = [x, *operands, *padding, *strides[::-1], *counts, activation, is_nchw]
    trial.check(operation, inputs + dilations[::-1] * (not is_grouped), [in_layout(y, is_nchw)])


@pytest.mark.parametrize("kind", ALL_KINDS)
def test_transposed_convolution(trial):
    reads, writes = trial.size(1, 4, 2)
    sides, strides, activation = trial.size(1, 4, 2), trial.size(1, 3, 2), trial.size(0, 3)
    x, is_nchw = draw_image(trial, reads)
    operands, weights, bias = draw_filter(trial, x, (writes, *sides, reads), 0)
    batch, *sizes, _ = x.values.shape
    whole = (np.array(sizes) - 1) * strides + sides
    if (scheme := trial.choose(SAME, VALID, None)) is None:
        before, after = (trial.random.integers((whole + 1) // 2) for _ in range(2))
        wanted = whole - before - after
        padding = np.stack([before, after], 1)[::-1].ravel().tolist()
    else:
        same = np.multiply(sizes, strides) - trial.random.integers(strides)
        wanted = same if scheme == SAME else whole
        before = np.maximum(whole - wanted, 0) // 2
        shape = in_layout(np.empty((batch, *wanted, writes)), is_nchw).shape
        padding = [trial.tensor(np.array(shape), Encoding("TENSOR_INT32")), scheme]

    y = np.zeros((batch, *whole + strides, writes))
    for row, column in np.ndindex(*sizes):
        spot = y[:, row * strides[0] :, column * strides[1] :][:, : sides[0], : sides[1]]
        spot += np.einsum("nc,ouvc->nuvo", x.values[:, row, column], weights)
    y = activate(y[:, before[0] :, before[1] :][:, : wanted[0], : wanted[1]] + bias, activation)
    inputs = [x, *operands, *padding, *strides[::-1], activation, is_nchw]
    trial.check("TRANSPOSE_CONV_2D", inputs, [in_layout(y, is_nchw)])


POOLS = {
    "AVERAGE_POOL_2D": np.nanmean,
    "MAX_POOL_2D": np.nanmax,
    "L2_POOL_2D": lambda taps, axes: np.sqrt(np.nanmean(taps**2, axes)),
}


@pytest.mark.parametrize(
    ("operation", "kind"),
    [(name, kind) for name in POOLS for kind in (FLOATS if "L2" in name else ALL_KINDS)],
)
def test_pool(trial, operation):
    sides, strides, activation = trial.size(1, 4, 2), trial.size(1, 3, 2), trial.size(0, 3)
    x, is_nchw = draw_image(trial, trial.size(1, 9), max(sides))
    padding, margins = draw_padding(trial, x.values, sides, strides)
    y = POOLS[operation](windows(x.values, margins, sides, strides, np.nan), (4, 5))
    inputs = [x, *padding, *strides[::-1], *sides[::-1], activation, is_nchw]
    trial.check(operation, inputs, [in_layout(activate(y, activation), is_nchw)], [x.encoding])


def interpolate(x, places, axis):
    places = np.clip(places, 0, x.shape[axis] - 1)
    weights = np.maximum(1 - abs(places[:, None] - np.arange(x.shape[axis])), 0)
    return np.moveaxis(np.tensordot(weights, x, (1, axis)), 0, axis)


@pytest.mark.parametrize("kind", ALL_KINDS)
@pytest.mark.parametrize("operation", ["RESIZE_BILINEAR", "RESIZE_NEAREST_NEIGHBOR"])
def test_resize(trial, operation):
    x, is_nchw = draw_image(trial, trial.size(1, 4), 2)
    aligns, is_half = trial.choose((False, False), (True, False), (False, True))
    sizes = parameters = trial.size(1, 14, 2)
    if trial.flag():
        parameters = [each / 8 for each in trial.size(4, 20, 2)]
        sizes = np.multiply(x.values.shape[1:3], parameters).astype(int)
    y, half = x.values, np.float32(is_half / 2)
    for axis, size in enumerate(sizes, 1):
        ends = aligns and size > 1
        step = np.float32((y.shape[axis] - ends) / (size - ends))
        places = (np.arange(size, dtype=np.float32) + half) * step
        if operation == "RESIZE_BILINEAR":
            y = interpolate(y, places - half, axis)
        else:
            y = y.take((places.astype(float) + aligns / 2).astype(int), axis, mode="clip")
    inputs = [x, *parameters[::-1], is_nchw, aligns, is_half]
    trial.check(operation, inputs, [in_layout(y, is_nchw)], [x.encoding])


def align_bins(x, axis, start, end, bins, samples):
    width = max(end - start, np.float32(1)) / bins
    samples = samples or int(np.ceil(width))
    places = start + width * (np.arange(bins * samples) + 0.5) / samples
    return np.stack(
        [part.mean(axis) for part in np.split(interpolate(x, places, axis), bins, axis)], axis
    )


def pool_bins(x, axis, start, end, bins, _):
    start, end = np.floor(np.float32([start, end]) + 0.5)
    edges = np.arange(bins + 1, dtype=np.float32) * (max(end - start + 1, 1) / bins) + start
    parts = [
        x.take(np.arange(int(first), min(int(np.ceil(last)), x.shape[axis])), axis)
        for first, last in itertools.pairwise(edges)
    ]
    return np.stack([part.max(axis, initial=-np.inf) for part in parts], axis)


@pytest.mark.parametrize("kind", ALL_KINDS)
@pytest.mark.parametrize("operation", ["ROI_ALIGN", "ROI_POOLING"])
def test_regions(trial, operation):
    x, is_nchw = draw_image(trial, trial.size(1, 3), 6)
    count, bins, samples = trial.size(1, 12), trial.size(1, 7, 2), trial.size(0, 3, 2)
    strides = [trial.choose(0.5, 1.0, 2.0, 4.0) for _ in range(2)]
    corners = np.sort(trial.random.random((count, 2, 2)), 1) * x.values.shape[1:3] * strides
    boxes = trial.tensor(corners[..., ::-1].reshape(count, 4), trial.box_encoding())
    batch = np.sort(trial.random.integers(len(x.values), size=count))
    corners = np.float32(boxes.values.reshape(count, 2, 2)[..., ::-1] / strides)

    is_aligned, regions = operation == "ROI_ALIGN", []
    for region, ends in zip(x.values[batch], corners, strict=True):
        for axis in 0, 1:
            combine = align_bins if is_aligned else pool_bins
            region = combine(region, axis, *ends[:, axis], bins[axis], samples[axis])
        regions.append(np.nan_to_num(region, neginf=0))
    inputs = [x, boxes, batch.astype(np.int32), *bins, *strides, *samples * is_aligned, is_nchw]
    y = in_layout(np.stack(regions), is_nchw)
    trial.check(operation, inputs, [y], [None if is_aligned else x.encoding])
