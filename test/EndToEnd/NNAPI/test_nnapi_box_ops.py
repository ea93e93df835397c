"""The detection operations follow their definitions, over seeded boxes and parameters."""

import numpy as np
import pytest

from NNAPI.nnapi_trials import ALL_KINDS, FLOATS, INDICES


def draw_boxes(trial, *shape):
    corners = trial.random.uniform(0, 8, (*shape, 4))
    corners[..., 2:] += corners[..., :2] + 4
    return corners


def draw_scores(trial, *shape):
    """No two are equal, even in 8 bits."""
    return (trial.random.permutation(255)[: np.prod(shape)].reshape(shape) + 1) / 256


def draw_image_sizes(trial, count):
    return trial.tensor(trial.random.uniform(12, 24, (count, 2)), trial.box_encoding())


def transform(boxes, deltas, image_size):
    sides = boxes[..., 2:] - boxes[..., :2]
    centres = boxes[..., :2] + sides * (deltas[..., :2] + 0.5)
    halves = sides * np.exp(deltas[..., 2:]) / 2
    return np.clip(
        np.concatenate([centres - halves, centres + halves], -1), 0, [*image_size[::-1]] * 2
    )


def overlap(first, second):
    shared = np.maximum(np.minimum(first[2:], second[2:]) - np.maximum(first[:2], second[:2]), 0)
    areas = [(box[2:] - box[:2]).prod() for box in (first, second)]
    return shared.prod() / (sum(areas) - shared.prod())


def suppress(boxes, scores, candidates, threshold):
    taken = []
    for row in sorted(candidates, key=lambda row: -scores[row]):
        if all(overlap(boxes[row], boxes[other]) < threshold for other in taken):
            taken.append(row)
    return taken


def columns(rows, *widths):
    """An array for each field of the rows. A width of 0 is for numbers."""
    return [
        np.array([row[index] for row in rows]).reshape(len(rows), *[width] * (width > 0))
        for index, width in enumerate(widths)
    ]


@pytest.mark.parametrize("kind", ALL_KINDS)
def test_box_transform(trial):
    count, classes, images = trial.size(1, 5, 3)
    boxes = trial.tensor(draw_boxes(trial, count), trial.box_encoding())
    deltas, sizes = trial.uniform(count, 4 * classes), draw_image_sizes(trial, images)
    batch = np.sort(trial.random.integers(images, size=count, dtype=np.int32))
    moved = [
        transform(box, delta.reshape(-1, 4), sizes.values[image]).ravel()
        for box, delta, image in zip(boxes.values, deltas.values, batch, strict=True)
    ]
    inputs = [boxes, deltas, batch, sizes]
    trial.check("AXIS_ALIGNED_BBOX_TRANSFORM", inputs, [np.array(moved)], [boxes.encoding])


def suppress_softly(scores, boxes, decay, least):
    """Yields each pick's score and box."""
    left = {row: score for row, score in enumerate(scores) if score > 0.3125}
    while left:
        best = max(left, key=left.get)
        yield left.pop(best), boxes[best]
        left = {row: score * decay(overlap(boxes[row], boxes[best])) for row, score in left.items()}
        left = {row: score for row, score in left.items() if score >= least}


@pytest.mark.parametrize("kind", ALL_KINDS)
@pytest.mark.parametrize("kernel", [0, 1, 2], ids=["hard", "linear", "gaussian"])
def test_boxes_with_a_limit(trial, kernel):
    count, classes, limit = trial.size(1, 30), trial.size(2, 5), trial.choose(-1, 3, 9)
    scores = trial.tensor(draw_scores(trial, count, classes))
    boxes = trial.tensor(draw_boxes(trial, count, classes).reshape(count, -1), trial.box_encoding())
    batch = np.int32([5, 0, 2])[np.sort(trial.random.integers(3, size=count))]
    decay = [
        lambda iou: iou < 0.375,
        lambda iou: 1 - iou * (iou >= 0.375),
        lambda iou: np.exp(-(iou**2) / 0.25),
    ][kernel]
    kept = []
    for image in dict.fromkeys(batch):
        own_scores, own_boxes = scores.values[batch == image], boxes.values[batch == image]
        found = [
            (*pick, label, image)
            for label in range(1, classes)
            for pick in suppress_softly(
                own_scores[:, label], own_boxes[:, 4 * label :][:, :4], decay, 0.125
            )
        ]
        found.sort(key=lambda each: -each[0])
        kept += sorted(found[: limit if limit > 0 else None], key=lambda each: each[2])
    inputs = [scores, boxes, batch, 0.3125, limit, kernel, 0.375, 0.25, 0.125]
    encodings = [scores.encoding, boxes.encoding, INDICES, INDICES]
    trial.check("BOX_WITH_NMS_LIMIT", inputs, columns(kept, 0, 4, 0, 0), encodings)


@pytest.mark.parametrize("kind", ALL_KINDS)
def test_proposals(trial):
    images, rows, cells, count = shape = trial.size(1, 3, 4)
    is_nchw, strides = trial.flag(), [float(each) for each in trial.size(2, 6, 2)]
    before, after = trial.choose(-1, 0, 4, 12), trial.choose(-1, 2, 9)
    scores = trial.image(draw_scores(trial, *shape), is_nchw)
    deltas = trial.image(trial.random.uniform(-1, 1, (*shape[:3], 4 * count)), is_nchw)
    anchors = trial.tensor(draw_boxes(trial, count) - 4, trial.box_encoding("TENSOR_QUANT16_SYMM"))
    sizes, kept = draw_image_sizes(trial, images), []
    shifts = np.tile((np.array([*np.ndindex(rows, cells)]) * strides)[:, None, ::-1], 2)
    spread = (anchors.values + shifts).reshape(-1, 4)
    for image in range(images):
        merits = scores.values[image].ravel()
        boxes = transform(spread, deltas.values[image].reshape(-1, 4), sizes.values[image])
        best = np.argsort(-merits)[: before if before > 0 else None]
        fit = [row for row in best if min(boxes[row, 2:] - boxes[row, :2]) > 2.5]
        taken = suppress(boxes, merits, fit, 0.375)[: after if after > 0 else None]
        kept += [(merits[row], boxes[row], image) for row in taken]
    inputs = [scores, deltas, anchors, sizes, *strides, before, after, 0.375, 2.5, is_nchw]
    encodings = [scores.encoding, trial.box_encoding(), INDICES]
    trial.check("GENERATE_PROPOSALS", inputs, columns(kept, 0, 4, 0), encodings)


@pytest.mark.parametrize("kind", FLOATS)
@pytest.mark.parametrize("is_regular", [False, True])
def test_detections(trial, is_regular):
    images, count, classes = trial.size(1, 2), trial.size(1, 20), trial.size(2, 5)
    most, per_box, per_class = trial.size(1, 9), trial.size(1, 3), trial.size(1, 4)
    counts_background, divisors = trial.flag(), [8.0, 4.0, 2.0, 5.0]
    scores = trial.tensor(draw_scores(trial, images, count, classes))
    deltas = trial.uniform(images, count, trial.size(4, 6))
    anchors = trial.tensor(trial.random.uniform(1, 2, (count, 4)))
    places = most * (1 if is_regular else per_box)
    expected = [np.zeros((images, *shape)) for shape in ([places], [places, 4], [places], [])]
    for image, merits in enumerate(scores.values[..., 1:]):
        moves, sides = deltas.values[image, :, :4] / divisors, anchors.values[:, 2:]
        centres = anchors.values[:, :2] + moves[:, :2] * sides
        halves = sides * np.exp(moves[:, 2:]) / 2
        boxes = np.hstack([centres - halves, centres + halves])

        def pick(values, boxes=boxes):
            return suppress(boxes, values, np.flatnonzero(values > 0.5), 0.375)

        if is_regular:
            found = [(row, k) for k in range(classes - 1) for row in pick(merits[:, k])[:per_class]]
            found = sorted(found, key=lambda each: -merits[each])[:most]
        else:
            best = pick(merits.max(1))[:most]
            found = [(row, k) for row in best for k in np.argsort(-merits[row])[:per_box]]
        for place, (row, label) in enumerate(found):
            fields = merits[row, label], boxes[row], label + counts_background
            for array, field in zip(expected[:3], fields, strict=True):
                array[image, place] = field
        expected[3][image] = len(found)
    limits = [most, per_box, per_class, 0.5, 0.375]
    inputs = [scores, deltas, anchors, *divisors, is_regular, *limits, counts_background]
    trial.check("DETECTION_POSTPROCESSING", inputs, expected, [None, None, INDICES, INDICES])


def refine_peak(heatmap):
    """The score, and its x and y as shares of the map."""
    row, column = np.unravel_index(heatmap.argmax(), heatmap.shape)
    near = np.pad(heatmap, 1, "reflect")[row : row + 3, column : column + 3]
    slope = np.array([near[1, 2] - near[1, 0], near[2, 1] - near[0, 1]]) / 2
    mixed = (near[2, 2] - near[2, 0] - near[0, 2] + near[0, 0]) / 4
    curvature = np.array([[near[1] @ [1, -2, 1], mixed], [mixed, near[:, 1] @ [1, -2, 1]]])
    step = -np.linalg.solve(curvature, slope)
    step /= max(abs(step).max() / 1.5, 1)
    score = near[1, 1] + slope @ step + step @ curvature @ step / 2
    return score, *(np.array([column, row]) + step + 0.5) / len(heatmap)


@pytest.mark.parametrize("kind", ALL_KINDS)
def test_keypoints(trial):
    count, side, points, is_nchw = *trial.size(2, 5, 3), trial.flag()
    maps = trial.image(trial.random.uniform(-4, 4, (count, side, side, points)), is_nchw)
    boxes = trial.tensor(draw_boxes(trial, count), trial.box_encoding())
    peaks = np.array([[*map(refine_peak, each.transpose(2, 0, 1))] for each in maps.values])
    low, high = np.split(boxes.values[:, None], 2, 2)
    expected = [peaks[..., 0], low + peaks[..., 1:] * (high - low)]
    trial.check("HEATMAP_MAX_KEYPOINT", [maps, boxes, is_nchw], expected, [None, boxes.encoding])
