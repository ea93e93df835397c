"""Parts of the operations' specification that Android's cases do not reach."""

import numpy as np
import pytest

from NNAPI.nnapi_client import compile_graph, execute, floats, result_of, run
from support import litert, tflite_writer
from support.nnapi_graphs import Graph


def ints(*values):
    return np.array(values, np.int32)


def describe(kind, inputs, constants=(), dtypes=(np.float32,)):
    """One operation on these arrays and then on constants, with outputs of unknown rank."""
    graph = Graph()
    ports = [graph.input(each.shape, each.dtype.name) for each in inputs]
    graph.op(
        kind, [*ports, *constants], *[graph.output([], np.dtype(each).name) for each in dtypes]
    )
    return graph


def compute(library, kind, inputs, constants=(), dtypes=(np.float32,)):
    return run(library, describe(kind, inputs, constants, dtypes), inputs, *dtypes)


def test_integers_divide_downwards(library):
    inputs = [ints(7, -7, 7, -7, -7, 7), ints(2, 2, -2, -2, 0, 0)]
    assert compute(library, "DIV", inputs, [0], [np.int32])[0].tolist() == [3, -4, -4, 3, 0, 0]


def test_any_byte_but_zero_is_true(library):
    inputs = [np.array(each, np.uint8).view(bool) for each in ([2, 4, 0], [1, 0, 0])]
    assert compute(library, "EQUAL", inputs, [], [bool])[0].tolist() == [True, False, True]


def test_top_k_puts_the_later_of_equals_first(library):
    values, indices = compute(library, "TOPK_V2", [floats(1, 5, 3, 5)], [3], [np.float32, np.int32])
    assert (values.tolist(), indices.tolist()) == ([5, 5, 3], [3, 1, 2])


def test_a_zero_ends_a_product_that_overflows(library):
    x = floats(*[1e30] * 40, 0)
    assert compute(library, "REDUCE_PROD", [x], [[0], False])[0].tolist() == [0]


def test_an_id_out_of_range_fails_the_execution(library, capfd):
    table = floats(1, 2, 3, 4).reshape(2, 2)
    compilation = compile_graph(library, describe("EMBEDDING_LOOKUP", [ints(0)], [table]))
    assert execute(compilation, [ints(1)])[0].tolist() == [[3, 4]]
    assert result_of(execute, compilation, [ints(2)]) == "OP_FAILED"
    assert "an id is 2, but must lie between 0 and 1" in capfd.readouterr().err


def test_hashtable_lookup(library, seed):
    keys = np.sort(np.random.default_rng(seed).choice(100, 37, replace=False) - 50).astype(np.int32)
    queries = np.arange(-55, 55, dtype=np.int32)
    graph = Graph()
    outputs = graph.output([], "int32"), graph.output([], "uint8", scale=1)
    graph.op("HASHTABLE_LOOKUP", [graph.input([110], "int32"), keys, keys * 3 + 1], *outputs)
    values, hits = run(library, graph, [queries], np.int32, np.uint8)
    assert hits.tolist() == np.isin(queries, keys).tolist()
    assert values.tolist() == (hits * (queries * 3 + 1)).tolist()


# With the seed's four bytes, each length takes another path through FarmHash.
@pytest.mark.parametrize("row_bytes", [3, 28, 41, 133])
def test_lsh_projection_matches_litert(library, tmp_path, seed, row_bytes):
    random = np.random.default_rng(seed)
    seeds, weights = random.random((4, 8), np.float32), random.random(3, np.float32)
    x = random.integers(0, 256, (3, row_bytes), np.uint8)
    model = tflite_writer.Model()
    lite = model.add_graph()
    options = tflite_writer.schema.LSHProjectionOptionsT(type=2)
    ports = [seeds, lite.input(x.shape, x.dtype), weights]
    lite.output(lite.op("LSH_PROJECTION", ports, options, lite.tensor([32], np.int32)))
    (expected,) = litert.expected_outputs(model.save(tmp_path / "lsh.tflite"), [x])

    graph = Graph()
    ports = [seeds, graph.input(x.shape, "uint8", scale=1), weights, 2]
    graph.op("LSH_PROJECTION", ports, graph.output([32], "int32"))
    assert run(library, graph, [x], np.int32)[0].tolist() == expected.tolist()


def test_only_seeds_of_zero_draw_afresh(library):
    logits = floats(0, np.inf, np.log(3), np.nan).reshape(1, 4)
    graph = Graph()
    graph.op(
        "RANDOM_MULTINOMIAL", [logits, 4000, graph.input([2], "int32")], graph.output([], "int32")
    )
    compilation = compile_graph(library, graph)
    for seeds, is_repeated in (ints(0, 0), False), (ints(0, 5), True):
        first, second = (execute(compilation, [seeds], np.int32)[0][0] for _ in range(2))
        assert np.array_equal(first, second) == is_repeated
        assert set(first) == {0, 2}
        # Seven standard deviations.
        assert abs(np.mean(first == 2) - 0.75) < 0.05


def test_detections_of_two_images_with_several_classes_each(library):
    anchors = floats(1, 1, 2, 2, 1, 1.1, 2, 2, 9, 9, 2, 2).reshape(3, 4)
    scores = floats(9, 0.6, 0.8, 9, 0.7, 0.1, 9, 0.1, 0.2, 9, 0, 0, 9, 0.9, 0.3, 9, 0.4, 0.6)
    inputs = [scores.reshape(2, 3, 3), np.zeros((2, 3, 4), np.float32)]
    settings = [anchors, 1.0, 1.0, 1.0, 1.0, False, 2, 3, 1, 0.5, 0.5, True]
    dtypes = [np.float32] * 2 + [np.int32] * 2
    found, boxes, labels, counts = compute(
        library, "DETECTION_POSTPROCESSING", inputs, settings, dtypes
    )
    assert counts.tolist() == [2, 4]
    assert labels.tolist() == [[2, 1, 0, 0, 0, 0], [1, 2, 2, 1, 0, 0]]
    np.testing.assert_allclose(found, [[0.8, 0.6, 0, 0, 0, 0], [0.9, 0.3, 0.6, 0.4, 0, 0]], 1e-6)
    assert boxes[1, 1:5, 0].tolist() == [0, 8, 8, 0]


def test_quantized_lstm_without_layer_norm_follows_the_real_one(library, seed):
    """With peepholes, a projection and both clips, none of which Android's cases have."""
    random, graph = np.random.default_rng(seed), Graph()

    def draw(shape, kind, scale, most, zero_point=0):
        stored = random.integers(-most, most + 1, shape)
        operand = graph.constant(stored, kind, scale=scale, zero_point=zero_point)
        return operand, (stored - zero_point) * scale

    def draw_all(count, *arguments):
        return zip(*[draw(*arguments) for _ in range(count)], strict=True)

    byte, word, state = "TENSOR_QUANT8_SYMM", "TENSOR_QUANT16_SYMM", "TENSOR_QUANT8_ASYMM_SIGNED"
    x, h, c = (
        draw((3, 5), state, 2**-6, 99, 7),
        draw((3, 2), state, 2**-6, 99, -9),
        draw((3, 4), word, 2**-11, 3000),
    )
    weights, w = draw_all(4, (4, 5), byte, 2**-8, 127)
    recurrent, r = draw_all(4, (4, 2), byte, 2**-8, 127)
    peepholes, p = draw_all(3, 4, word, 2**-15, 20000)
    biases, b = draw_all(4, 4, "int32", 2**-14, 9000)
    projection, shift = draw((2, 4), byte, 2**-6, 127), draw(2, "int32", 2**-13, 2000)
    norms = [graph.omitted(word, scale=1)] * 4
    inputs = [x[0], *weights, *recurrent, *peepholes, *biases, projection[0], shift[0], h[0], c[0]]
    outputs = [graph.output([3, 2], state, scale=2**-6, zero_point=-9) for _ in range(2)]
    cell_output = graph.output([3, 4], word, scale=2**-11)
    settings = [0.75, 0.5, *[2.0**-12] * 4, 3, 2.0**-7]
    graph.op("QUANTIZED_LSTM", [*inputs, *norms, *settings], outputs[0], cell_output, outputs[1])
    output, _, cell = run(library, graph, [], np.int8, np.int8, np.int16)

    def gate(index, peephole):
        return x[1] @ w[index].T + h[1] @ r[index].T + b[index] + peephole

    def sigmoid(z):
        return 1 / (1 + np.exp(-z))

    added = sigmoid(gate(0, p[0] * c[1])) * np.tanh(gate(2, 0))
    real_cell = np.clip(sigmoid(gate(1, p[1] * c[1])) * c[1] + added, -0.75, 0.75)
    hidden = sigmoid(gate(3, p[2] * real_cell)) * np.tanh(real_cell)
    real_output = np.clip(hidden @ projection[1].T + shift[1], -0.5, 0.5)
    # The roundings on the way add up to these many steps.
    np.testing.assert_allclose(cell, real_cell * 2**11, atol=4)
    np.testing.assert_allclose(output, real_output * 2**6 - 9, atol=3)


def test_a_loop_whose_value_grows(library):
    """It doubles a list until that sums to 10."""
    condition, body, graph = Graph(), Graph(), Graph()
    total = condition.op("REDUCE_SUM", [condition.input([0]), [0], True], condition.tensor([1]))
    condition.op("LESS", [total, floats(10)], condition.output([1], "bool"))
    body.op("CONCATENATION", [items := body.input([0]), items, 0], body.output([0]))
    graph.op("WHILE", [condition, body, graph.input([2])], graph.output([0]))
    compilation = compile_graph(library, graph)
    assert execute(compilation, [floats(1, 2)])[0].tolist() == [1, 2] * 4
    assert execute(compilation, [floats(9, 2)])[0].tolist() == [9, 2]


def test_branches_of_different_ranks(library):
    graph, x = Graph(), floats(1, -2)
    branches = describe("EXPAND_DIMS", [x], [0]), describe("ABS", [x])
    graph.op("IF", [graph.input([1], "bool"), *branches, graph.input([2])], graph.output([]))
    compilation = compile_graph(library, graph)
    for condition, expected in (True, [[1, -2]]), (False, [1, 2]):
        assert execute(compilation, [np.array([condition]), x])[0].tolist() == expected
