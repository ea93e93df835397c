"""Non-maximum suppression, and MediaPipe's pools that remember where a maximum was."""

import struct

import numpy as np
from flatbuffers import flexbuffers

from TFLite.op_cases.cases import generates, ints


def scalar(value):
    return np.array(value, np.float32)


@generates("NON_MAX_SUPPRESSION_V4", "NON_MAX_SUPPRESSION_V5")
def suppression(c):
    count = c.choice([1, 7, 60, 300])
    # The corners come in any order.
    operands = [c.input([count, 4], 0, 1), c.input([count], 0, 1), ints(c.choice([1, 10, 80]))]
    operands += [c.operand(scalar(c.choice(values))) for values in ([0, 0.3, 0.6], [-1, 0, 0.7])]
    if c.op.endswith("V4"):
        c.add(operands, types=[np.int32, np.int32])
    else:
        sigma = c.operand(scalar(c.choice([0, 0.1, 0.5])))
        c.add([*operands, sigma], types=[np.int32, np.float32, np.int32])


@generates("TFLite_Detection_PostProcess", count=8)
def post_process(c):
    count, classes = c.choice([3, 50, 400]), c.choice([1, 2, 9])
    most, each = c.choice([2, 10, 40]), c.choice([1, 1, 3])
    options = {
        "max_detections": most,
        "max_classes_per_detection": each,
        "num_classes": classes,
        "nms_score_threshold": c.choice([0.0, 0.25, 0.75]),
        "nms_iou_threshold": c.choice([0.1, 0.6]),
        **{f"{name}_scale": c.uniform(4, 10) for name in "yxhw"},
    }
    is_regular = c.flag()
    if is_regular:
        options |= {"use_regular_nms": True} | c.choice([{}, {"detections_per_class": 2}])
    scores = c.values([1, count, classes + c.flag()], 0, 1)
    if each == 1 or is_regular:
        # As from a quantised model, many are equal to each other or to the threshold.
        scores = np.round(scores * 16) / 16
    anchors = np.concatenate([c.values([count, 2], 0, 1), c.values([count, 2], 0.1, 0.5)], 1)
    operands = [c.input([1, count, c.choice([4, 4, 8])]), c.feed(scores), anchors]
    *lists, found = results = [c.graph.tensor() for _ in range(4)]
    c.graph.add_op(c.op, operands, results, bytes(flexbuffers.Dumps(options)))

    # LiteRT leaves the entries that are not in use unwritten.
    entries = np.arange(most * each, dtype=np.float32)
    if not is_regular:
        entries = np.where(entries % each < classes, entries // each, np.inf)
    for values, numbers in zip(lists, [entries[:, None], entries, entries], strict=True):
        used = c.graph.op("LESS", [numbers, found], None, c.graph.tensor(dtype=bool))
        c.add([used, values, scalar(0)], op="SELECT_V2")
    c.add([found], op="ABS")


def pool_options(size, strides, is_same=True):
    return struct.pack("<10i", 1 if is_same else 2, *strides[::-1], *size[::-1], 0, 0, 0, 0, 0)


@generates("MaxPoolingWithArgmax2D", "MaxUnpooling2D", count=3)
def pool_and_unpool(c):
    """LiteRT has these only in XNNPACK, with windows that tile and with indices of its own."""
    size, image = [c.randint(2, 3), c.randint(2, 3)], c.image()
    pooled = list(image)
    image[1:3] = image[1] * size[0], image[2] * size[1]
    maxima, places = c.graph.tensor(pooled), c.graph.tensor(pooled)
    c.graph.add_op(
        "MaxPoolingWithArgmax2D", [c.input(image)], [maxima, places], pool_options(size, size)
    )
    c.add([maxima, places], pool_options(size, size, is_same=False), op="MaxUnpooling2D")
    c.graph.table.tensors[-1].shape = image
