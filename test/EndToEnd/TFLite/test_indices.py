"""What LiteRT cannot judge: indices that it refuses, and MediaPipe's own form of them."""

import numpy as np
import pytest

from support import litert, tools
from support.runtime import INVALID_ARGUMENT, CallError, Execution
from support.tflite_writer import schema
from TFLite.op_cases.cases import Cases, ints
from TFLite.op_cases.detection import pool_options


@pytest.fixture
def c(tmp_path):
    return Cases("", 0, tmp_path / "model.tflite")


def check(c, expected):
    outputs = tools.run_model(c.model.save(c.path), c.inputs).outputs
    for ours, theirs, description in zip(outputs, expected, c.descriptions, strict=True):
        np.testing.assert_array_equal(ours, theirs, err_msg=description, strict=True)


TABLE = np.arange(15, dtype=np.float32).reshape(5, 3)
# An op's operands, around a list of two indices on an axis of 5.
INDEXED = {
    "GATHER": lambda picks, points: [TABLE, picks],
    "EMBEDDING_LOOKUP": lambda picks, points: [picks, TABLE],
    "GATHER_ND": lambda picks, points: [TABLE, points],
    "SCATTER_ND": lambda picks, points: [points, TABLE[:2], ints([5, 3])],
    "SPARSE_TO_DENSE": lambda picks, points: [picks, ints([5]), TABLE[1, :2], np.float32(0)],
    "SLICE": lambda picks, points: [TABLE.reshape(3, 5)[[0, 1, 2, 0, 1]], picks, ints([1, 1])],
}


def add_indexed(c, op, picks):
    points = c.graph.op("EXPAND_DIMS", [picks, ints(1)], result=c.graph.tensor([2, 1]))
    points.table.type = c.graph.table.tensors[c.graph.table.operators[0].inputs[0]].type
    c.add(INDEXED[op](picks, points), op=op)
    c.graph.table.tensors[c.graph.table.outputs[0]].name = "lookup"
    return c.model.save(c.path)


@pytest.mark.parametrize("dtype", [np.int32, np.int64])
@pytest.mark.parametrize("op", INDEXED)
def test_an_index_out_of_range_is_an_error(c, op, dtype, runtime):
    good, limits = np.array([0, 4], dtype), np.iinfo(dtype)
    path = add_indexed(c, op, c.feed(good))
    execution = Execution(runtime, tools.compile_model(path, path.with_suffix(".so")))
    expected = execution.run([good])
    # The last two are in range if their high bits are lost.
    for wild in -1, 5, limits.min, limits.max, limits.min + 2, limits.max // 2 + 2:
        with pytest.raises(CallError, match="node 'lookup'") as failure:
            execution.run([np.array([0, wild], dtype)])
        assert (failure.value.status, execution.rung()) == (INVALID_ARGUMENT, "none")
    c.check(execution.run([good]), expected)


@pytest.mark.parametrize("op", INDEXED)
def test_a_constant_index_out_of_range_is_refused(c, op):
    with pytest.raises(tools.CommandError, match=r"node 'lookup'.* 5") as refusal:
        tools.compile_model(add_indexed(c, op, ints([0, 5])), c.path.with_suffix(".o"))
    assert refusal.value.status == 1


@pytest.mark.parametrize("is_same", [False, True])
@pytest.mark.parametrize(("size", "strides"), [((2, 2), (2, 2)), ((3, 2), (2, 1))])
def test_pool_gives_the_first_place_of_each_maximum(c, size, strides, is_same):
    image = np.round(c.values([2, 7, 9, 5], -4, -1))
    options = pool_options(size, strides, is_same)
    c.add([c.feed(image)], options, results=2, op="MaxPoolingWithArgmax2D")

    totals = [
        is_same * max((length - 1) // stride * stride + window - length, 0)
        for length, window, stride in zip(image.shape[1:3], size, strides, strict=True)
    ]
    margins = [(total // 2, total - total // 2) for total in (0, *totals, 0)]
    padded = np.pad(image, margins, constant_values=-np.inf)
    windows = np.lib.stride_tricks.sliding_window_view(padded, size, (1, 2))
    windows = windows[:, :: strides[0], :: strides[1]]
    windows = windows.reshape(*windows.shape[:4], -1)
    check(c, [windows.max(-1), windows.argmax(-1).astype(np.float32) + np.float32(0.1)])


def test_top_k_ranks_nan_last(c):
    values = np.array([np.nan, 1, np.nan, 2, -3], np.float32)
    c.add([c.feed(values), ints(4)], op="TOPK_V2", types=[np.float32, np.int32])
    check(c, [values[[3, 1, 4, 0]], ints([3, 1, 4, 0])])


def test_empty_operands(c):
    def empty(*shape, dtype=np.float32):
        return c.feed(np.zeros(shape, dtype))

    c.add([empty(0, 3), empty(0, dtype=np.int32)], op="GATHER")
    c.add([empty(0, 1, dtype=np.int32), empty(0), ints([3])], op="SCATTER_ND")
    c.add([empty(2, 0, dtype=bool), ints([1])], op="REDUCE_ALL", types=[bool])
    half = np.array(0.5, np.float32)
    operands = [empty(0, 4), empty(0), ints(2), half, half]
    c.add(operands, op="NON_MAX_SUPPRESSION_V4", types=[np.int32, np.int32])
    zeros = np.zeros([2, 3], np.float32)
    check(c, [zeros[:0], zeros[0], np.ones(2, bool), ints([0, 0]), ints(0)])


def test_a_shape_worked_out_in_the_graph_is_a_constant(c):
    """As a converter writes `resize(x, int(ceil(max(h, w) * 1.5)))`, and a flatten."""

    def op(name, *inputs, options=None, dtype=np.int32):
        return c.graph.op(name, inputs, options, c.graph.tensor(dtype=dtype))

    image = c.input([2, 5, 7, 3])
    shape = op("SHAPE", image, options=schema.ShapeOptionsT(schema.TensorType.INT32))
    sides = op("GATHER", shape, op("RANGE", ints(1), ints(3), ints(1)))
    longest = op("CAST", op("REDUCE_MAX", sides, ints([0])), dtype=np.float32)
    scaled = op("MUL", longest, np.array(1.5, np.float32), dtype=np.float32)
    size = op("FILL", ints([2]), op("CAST", op("CEIL", scaled, dtype=np.float32)))
    c.add([image, size], schema.ResizeNearestNeighborOptionsT(), op="RESIZE_NEAREST_NEIGHBOR")

    rows = op("FLOOR_DIV", op("REDUCE_PROD", shape, ints([0])), sides)
    is_odd = op("EQUAL", op("FLOOR_MOD", sides, ints(5)), ints(2), dtype=bool)
    multiples = op("SELECT_V2", is_odd, op("MINIMUM", rows, ints(3)), ints(1))
    c.add([c.input([4, 2]), multiples], op="TILE")
    check(c, litert.expected_outputs(c.model.save(c.path), c.inputs))
