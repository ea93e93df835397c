"""Operations along axes follow NumPy, over seeded shapes and parameters."""

import numpy as np
import pytest

from NNAPI.nnapi_trials import ALL_KINDS, FLOATS, INDICES, Encoding


def draw_tensor(trial):
    return trial.uniform(*trial.size(1, 4, trial.size(1, 4)))


def draw_axis(trial, x):
    return trial.size(-x.values.ndim, x.values.ndim - 1)


def indices(trial, values):
    return trial.tensor(np.array(values), INDICES)


@pytest.mark.parametrize("kind", ALL_KINDS)
def test_strided_slice(trial):
    x, masks, rows, slices = draw_tensor(trial), [0, 0, 0], [], []
    for axis, size in enumerate(x.values.shape):
        chosen = []
        while not chosen:
            row = [*trial.size(-size - 2, size + 2, 2), trial.choose(-3, -2, -1, 1, 1, 2, 3)]
            blanks = [trial.size(0, 3) == 0 for _ in range(2)]
            part = slice(None if blanks[0] else row[0], None if blanks[1] else row[1], row[2])
            chosen = range(size)[part]
        is_removed = len(chosen) == 1 and row[2] > 0 and trial.flag()
        masks = [mask | bit << axis for mask, bit in zip(masks, [*blanks, is_removed], strict=True)]
        rows.append(row)
        slices.append(chosen[0] if is_removed else part)
    inputs = [x, *[indices(trial, column) for column in zip(*rows, strict=True)], *masks]
    trial.check("STRIDED_SLICE", inputs, [np.atleast_1d(x.values[*slices])], [x.encoding])


@pytest.mark.parametrize("kind", ALL_KINDS)
@pytest.mark.parametrize("mode", ["constant", "reflect", "symmetric"])
def test_pad(trial, mode):
    x = draw_tensor(trial)
    pads = [trial.size(0, size - (mode == "reflect"), 2) for size in x.values.shape]
    if mode == "constant":
        stored = x.encoding.store(np.array(0.25))
        operation, last = "PAD_V2", stored.item()
        y = np.pad(x.values, pads, constant_values=x.encoding.load(stored))
    else:
        operation, last, y = "MIRROR_PAD", int(mode == "symmetric"), np.pad(x.values, pads, mode)
    trial.check(operation, [x, indices(trial, pads), last], [y], [x.encoding])


@pytest.mark.parametrize(
    ("operation", "reduce", "kind"),
    [
        *[("MEAN", np.mean, kind) for kind in ALL_KINDS],
        *[("REDUCE_MIN", np.min, kind) for kind in ALL_KINDS],
        *[("REDUCE_PROD", np.prod, kind) for kind in FLOATS],
    ],
)
def test_reduction(trial, operation, reduce):
    x, keeps = draw_tensor(trial), trial.flag()
    axes = [draw_axis(trial, x) for _ in range(trial.size(1, 4))]
    y = reduce(x.values, tuple({axis % x.values.ndim for axis in axes}), keepdims=keeps)
    inputs = [x, indices(trial, axes), int(keeps) if operation == "MEAN" else keeps]
    trial.check(operation, inputs, [np.atleast_1d(y)], [x.encoding])


@pytest.mark.parametrize("kind", ALL_KINDS)
@pytest.mark.parametrize("operation", ["ARGMAX", "ARGMIN", "TOPK_V2"])
def test_ranking_with_ties(trial, operation):
    x = trial.tensor(trial.random.integers(-2, 3, trial.size(1, 7, trial.size(1, 4))))
    if operation == "TOPK_V2":
        count = trial.size(1, x.values.shape[-1])
        order = np.argsort(x.values, stable=True)[..., ::-1][..., :count]
        expected = [np.take_along_axis(x.values, order, -1), order]
        trial.check(operation, [x, count], expected, [x.encoding, INDICES])
    else:
        places = getattr(x.values, operation.lower())(axis := draw_axis(trial, x))
        trial.check(operation, [x, axis], [np.atleast_1d(places)], [INDICES])


@pytest.mark.parametrize("kind", ALL_KINDS)
@pytest.mark.parametrize("operation", ["SOFTMAX", "L2_NORMALIZATION"])
def test_normalization(trial, operation):
    x = draw_tensor(trial)
    axis, beta = draw_axis(trial, x), trial.choose(0.125, 1.0, 7.0)
    if operation == "SOFTMAX":
        powers, scale, steps_below = np.exp(beta * x.values), 1 / 256, 0
        inputs, y = [x, beta, axis], powers / powers.sum(axis, keepdims=True)
    else:
        norms, scale, steps_below = np.linalg.norm(x.values, axis=axis, keepdims=True), 1 / 128, 128
        inputs, y = [x, axis], x.values / np.maximum(norms, 1e-6)
    encoding = x.encoding
    if trial.is_quantized:
        encoding = Encoding(encoding.name, scale, np.iinfo(trial.kind).min + steps_below)
    trial.check(operation, inputs, [y], [encoding])


@pytest.mark.parametrize("kind", FLOATS)
def test_response_normalization(trial):
    x = draw_tensor(trial)
    axis, radius = draw_axis(trial, x), trial.size(0, 5)
    places = np.arange(x.values.shape[axis])
    is_near = abs(places[:, None] - places) <= radius
    sums = np.moveaxis(np.tensordot(is_near, x.values**2, (1, axis)), 0, axis)
    y = x.values / (0.5 + 2 * sums) ** 0.75
    trial.check("LOCAL_RESPONSE_NORMALIZATION", [x, radius, 0.5, 2.0, 0.75, axis], [y])


@pytest.mark.parametrize("kind", [*FLOATS, "int8"])
def test_batch_matmul(trial):
    batch, (rows, depth, width) = trial.size(1, 3, trial.size(0, 2)), trial.size(1, 9, 3)
    turns = [trial.flag(), trial.flag()]
    matrices = [
        trial.uniform(*batch, *shape[:: -1 if is_turned else 1])
        for shape, is_turned in zip([(rows, depth), (depth, width)], turns, strict=True)
    ]
    lhs, rhs = (
        each.values.swapaxes(-1, -2) if is_turned else each.values
        for each, is_turned in zip(matrices, turns, strict=True)
    )
    trial.check("BATCH_MATMUL", [*matrices, *turns], [lhs @ rhs])


@pytest.mark.parametrize("kind", ALL_KINDS)
@pytest.mark.parametrize("operation", ["ADD", "SUB", "MAXIMUM", "PRELU"])
def test_broadcasting(trial, operation):
    shape = trial.size(1, 5, 4)
    lhs, rhs = (
        trial.uniform(*[trial.choose(1, size, size) for size in shape][trial.size(0, 3) :])
        for _ in range(2)
    )
    a, b = lhs.values, rhs.values
    results = {"ADD": a + b, "SUB": a - b, "MAXIMUM": np.maximum(a, b)}
    y = results.get(operation, np.where(a >= 0, a, a * b))
    trial.check(operation, [lhs, rhs, *[0] * (operation in ("ADD", "SUB"))], [y])
