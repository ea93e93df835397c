"""Rarer forms of TFLite's ops and tensors give LiteRT's answers, and unknown ones are refused."""

import ml_dtypes
import numpy as np
import pytest

from support import litert, tools
from support.onnx_text import floats, refusal
from support.tflite_writer import Model, Quantization, schema


class Single:
    """A model of one subgraph."""

    def __init__(self, folder):
        self.model, self.path = Model(), folder / "model.tflite"
        self.graph = self.model.add_graph()

    def compile(self):
        return tools.compile_model(
            self.model.save(self.path), self.path.with_suffix(".so"), "--cpu=native"
        )

    def compare(self, *input_lists, atol=0):
        library = self.compile()
        for inputs in input_lists:
            expected = litert.expected_outputs(self.path, inputs)
            for ours, theirs in zip(
                tools.run_model(library, inputs).outputs, expected, strict=True
            ):
                np.testing.assert_allclose(ours, theirs, 0, atol, strict=True)

    def nibbles(self, values, quantization=None):
        pairs = values.reshape(-1, 2).astype(np.uint8) & 15
        tensor = self.graph.constant(pairs[:, 0] | pairs[:, 1] << 4, quantization=quantization)
        tensor.table.type, tensor.table.shape = schema.TensorType.INT4, list(values.shape)
        return tensor


@pytest.fixture
def m(tmp_path):
    return Single(tmp_path)


def ints(*values):
    return np.array(values, np.int32)


def scalars(dtype, *rows):
    return [[np.array(value, dtype) for value in row] for row in rows]


NIBBLES = np.random.default_rng(0).integers(-8, 8, [8, 64])


@pytest.mark.parametrize(("block", "size"), [([2, 16], 32), ([1, 32], 0), ([8, 1], 0)])
@pytest.mark.parametrize("has_zero_points", [False, True])
def test_weights_in_blocks_of_any_shape(block, size, has_zero_points, m):
    scales = np.abs(floats(*np.floor_divide(NIBBLES.shape, block))).astype(np.float16)
    zeros = (NIBBLES[: len(scales), : scales.shape[1]] * has_zero_points).astype(np.int8)
    weights = m.nibbles(NIBBLES)
    tensors = (
        m.graph.constant(scales).index,
        m.graph.constant(zeros).index if has_zero_points else -1,
    )
    weights.table.quantization = schema.QuantizationParametersT(
        detailsType=schema.QuantizationDetails.BlockwiseQuantization,
        details=schema.BlockwiseQuantizationT(*tensors, size, block),
    )
    m.graph.output(m.graph.op("FULLY_CONNECTED", [m.graph.input([3, 64]), weights, None]))
    real = (NIBBLES - np.kron(zeros, np.ones(block))) * np.kron(scales, np.ones(block))
    (y,) = tools.run_model(m.compile(), [floats(3, 64)]).outputs
    np.testing.assert_allclose(y, floats(3, 64) @ real.T, 1e-5, 1e-4)


@pytest.mark.parametrize("axis", [0, 1, 2])
@pytest.mark.parametrize("dtype", [np.int8, np.uint8])
def test_activations_with_a_scale_for_each_channel(axis, dtype, m):
    stored = m.graph.tensor(
        [3, 3, 3], dtype, quantization=Quantization([0.03, 0.011, 0.2], [1, 9, 100], axis)
    )
    m.graph.op("QUANTIZE", [m.graph.input([3, 3, 3])], result=stored)
    m.graph.output(stored, m.graph.op("DEQUANTIZE", [stored]))
    m.compare([floats(3, 3, 3)])


def test_tables_of_narrow_integers(m):
    scale, rows = Quantization([0.1], [0]), m.graph.input([3], np.int32)
    gathered = m.graph.tensor([3, 64], quantization=scale)
    gathered.table.type = schema.TensorType.INT4
    m.graph.op("GATHER", [m.nibbles(NIBBLES, scale), rows], result=gathered)
    mislabelled = m.graph.constant(NIBBLES.astype(np.uint8), quantization=scale)
    m.graph.output(
        m.graph.op("DEQUANTIZE", [gathered]), m.graph.op("EMBEDDING_LOOKUP", [rows, mislabelled])
    )
    m.compare([ints(7, 0, 2)], atol=1e-7)


def test_bfloat16_inside_a_model(m):
    narrow = m.graph.op(
        "CAST", [m.graph.input([50])], result=m.graph.tensor(dtype=ml_dtypes.bfloat16)
    )
    stored = m.graph.constant(floats(9).astype(ml_dtypes.bfloat16))
    m.graph.output(m.graph.op("CAST", [narrow]), m.graph.op("CAST", [stored]))
    m.compare([floats(50)])
    m.graph.output(narrow)
    assert "bfloat16, which cannot enter or leave a model" in refusal(m.compile)


@pytest.mark.parametrize(("low", "high", "bits"), [(-64, 63.5, 8), (-1, 2.75, 4), (0.1, 3, 8)])
def test_fake_quantization_rounds_halves_up(low, high, bits, m):
    m.graph.output(
        m.graph.op("FAKE_QUANT", [m.graph.input([80])], schema.FakeQuantOptionsT(low, high, bits))
    )
    m.compare([np.arange(-40, 40, dtype=np.float32) / 8])


@pytest.mark.parametrize(
    "runs",
    [
        scalars(np.float32, (0, 0.6, 0.2), (0, 1, 0.01), (0.1, 0.4, 0.1), (1, -1, -0.001)),
        scalars(np.int32, (0, 7, 2), (7, -7, -7), (3, 2, -9)),
    ],
)
def test_the_length_of_a_range(runs, m):
    dtype = runs[0][0].dtype
    for operands in [m.graph.input([], dtype) for _ in range(3)], *runs:
        m.graph.output(m.graph.op("RANGE", operands, result=m.graph.tensor(dtype=dtype)))
    m.compare(*runs)


@pytest.mark.parametrize("dtype", [np.int32, np.int64])
def test_a_range_that_spans_its_type(dtype, m):
    m.graph.output(
        m.graph.op(
            "RANGE",
            [m.graph.input([], dtype) for _ in range(3)],
            result=m.graph.tensor(dtype=dtype),
        )
    )
    library, most = m.compile(), np.iinfo(dtype).max
    for bounds in (-most, most, most // 2), (most, -most - 1, -most - 1):
        assert tools.run_model(library, *scalars(dtype, bounds)).outputs[0].tolist() == list(
            range(*bounds)
        )


@pytest.mark.parametrize(
    ("masks", "offset"), [((0, 0), False), ((1, 1), False), ((0, 0), True), ((1, 0), True)]
)
def test_a_slice_whose_bounds_and_strides_are_inputs(masks, offset, m):
    operands = [m.graph.input([7]), *(m.graph.input([1], np.int32) for _ in range(3))]
    m.graph.output(
        m.graph.op("STRIDED_SLICE", operands, schema.StridedSliceOptionsT(*masks, offset=offset))
    )
    bounds = (
        [(-4, 3, 1), (1, 5, 2), (-7, 4, 3)]
        if offset
        else [(-4, 99, 1), (-1, -5, -2), (99, -3, -1), (-99, 4, 3)]
    )
    m.compare(*([floats(7), *map(ints, each)] for each in bounds))
    zero = [floats(7), ints(0), ints(1), ints(0)]
    assert "must not be 0" in refusal(tools.run_model, m.path, zero)


def test_a_loop_that_updates_a_slice(m):
    condition, body = m.model.add_graph(), m.model.add_graph()
    inputs, (count, _), (step, table) = (
        (graph.input([2], np.int32), graph.input([3, 6])) for graph in (m.graph, condition, body)
    )
    column = condition.op("GATHER", [count, ints(1)], result=condition.tensor(dtype=np.int32))
    condition.output(condition.op("LESS", [column, ints(7)], result=condition.tensor(dtype=bool)))
    update = body.op("SIN", [body.op("SLICE", [table, ints(0, 1), ints(3, 2)])])
    body.output(
        body.op("ADD", [step, ints(0, 3)], result=body.tensor([2], np.int32)),
        body.op("DYNAMIC_UPDATE_SLICE", [table, update, step], result=body.tensor([3, 6])),
    )
    results = [m.graph.tensor([2], np.int32), m.graph.tensor([3, 6])]
    m.graph.add_op("WHILE", inputs, results, schema.WhileOptionsT(condition.index, body.index))
    m.graph.output(results[1])
    m.compare([ints(0, -1), floats(3, 6)], atol=1e-6)


def find_large(m, scores):
    holds = m.graph.op(
        "GREATER", [scores, np.array(0.5, np.float32)], result=m.graph.tensor(dtype=bool)
    )
    return m.graph.op("WHERE", [holds], result=m.graph.tensor(dtype=np.int64))


def test_a_squeeze_keeps_a_dynamic_axis(m):
    x = m.graph.input([4])
    found = m.graph.op(
        "SQUEEZE", [find_large(m, x)], schema.SqueezeOptionsT([]), m.graph.tensor(dtype=np.int64)
    )
    m.graph.output(m.graph.op("GATHER", [x, found]))
    m.compare([np.float32([1, 0, 2, 3])], [np.float32([0, 0, 2, 3])])
    assert "would change the result's rank" in refusal(
        tools.run_model, m.path, [np.float32([1, 0, 0, 0])]
    )


@pytest.mark.parametrize("op", ["NON_MAX_SUPPRESSION_V4", "NON_MAX_SUPPRESSION_V5"])
def test_suppression_of_a_varying_number_of_boxes(op, m):
    boxes, scores, most = m.graph.input([30, 4]), m.graph.input([30]), m.graph.input([], np.int32)
    found, is_soft = find_large(m, scores), op.endswith("5")
    operands = [m.graph.op("GATHER_ND", [each, found]) for each in (boxes, scores)]
    results = [
        m.graph.tensor(dtype=dtype) for dtype in [np.int32, *[np.float32] * is_soft, np.int32]
    ]
    m.graph.add_op(op, [*operands, most, *np.float32([0.3, 0.6, 0.5][: 2 + is_soft])], results)
    m.graph.output(*results)
    m.compare(
        *(
            [floats(30, 4), floats(30) + shift, np.array(count, np.int32)]
            for shift, count in [(0, 5), (2, 40)]
        ),
        atol=1e-6,
    )


def test_an_option_that_is_not_used_is_refused(m):
    x = m.graph.input([2, 4])
    m.graph.output(
        m.graph.op(
            "FULLY_CONNECTED", [x, floats(3, 4)], schema.FullyConnectedOptionsT(quantSpec=[1])
        ),
        m.graph.op("ADD", [x, x], schema.MulOptionsT(schema.ActivationFunctionType.RELU)),
        m.graph.op("ABS", [x], b"more"),
    )
    message = refusal(m.compile)
    assert "FULLY_CONNECTED: the option quant_spec is not supported" in message
    assert "ADD: the option fused_activation_function is not supported" in message
    assert "ABS: the option custom_options is not supported" in message


def test_a_newer_version_is_refused(m):
    m.graph.output(m.graph.op("EXP", [m.graph.input([2])]))
    m.model.table.operatorCodes[0].version = 2
    m.compare([np.zeros(2, np.float32)])
    m.model.table.operatorCodes[0].version = 3
    assert "EXP: version 3 is newer than this compiler" in refusal(m.compile)


@pytest.mark.parametrize(
    ("table", "part"),
    [
        ("Model", "the model"),
        ("SubGraph", "a subgraph"),
        ("Tensor", "its table"),
        ("Operator", "the operator"),
        ("SoftmaxOptions", "its options"),
    ],
)
def test_a_newer_field_is_refused(table, part, m, monkeypatch):
    def start_with_a_late_field(builder):
        builder.StartObject(30)
        builder.PrependInt32Slot(29, 1, 0)

    monkeypatch.setattr(schema, f"{table}Start", start_with_a_late_field)
    m.graph.output(m.graph.op("SOFTMAX", [m.graph.input([2])], schema.SoftmaxOptionsT(1)))
    assert f"a field of {part} is newer than this compiler" in refusal(m.compile)
