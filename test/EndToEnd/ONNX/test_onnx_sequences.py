"""Sequences whose length only a run can tell, against ONNX Runtime."""

import numpy as np
import pytest

from support import tools
from support.onnx_text import compare, floats, imported, ints, refusal, save

CONSTANTS = """<int64 zero = {0}, int64 one = {1}, int64 two = {2}, int64 back = {-1},
                int64[1] first = {0}, bool go = {1}>"""


def graph(inputs, outputs, nodes):
    return f"g ({inputs}) => ({outputs}) {CONSTANTS} {{ {nodes} }}"


def loop(result, count, initial, nodes):
    """`nodes` make the sequence `{result}_t` of `{result}_s`, in pass `{result}_i`."""
    return f"""{result} = Loop({count}, go, {initial}) <body = b
        (int64 {result}_i, bool {result}_c, {result}_s) => (bool {result}_d, {result}_t)
        {{ {result}_d = Identity({result}_c) {nodes} }}>"""


def fill(nodes, count="n"):
    return "none = SequenceEmpty() " + loop("q", count, "none", nodes)


APPEND_ROW = "row = Gather(x, q_i) q_t = SequenceInsert(q_s, row)"
APPEND_PREFIX = """end = Unsqueeze(q_i, first) part = Slice(x, first, end)
                   q_t = SequenceInsert(q_s, part)"""
ROWS = "float[N, C] x, int64 n"


@pytest.mark.parametrize(
    ("nodes", "join"),
    [
        (APPEND_ROW, "axis=0"),
        (APPEND_ROW, "axis=-1, new_axis=1"),
        (APPEND_PREFIX, "axis=0"),
        (
            """end = Unsqueeze(q_i, first) part = Slice(x, first, end) t = Transpose(part)
               q_t = SequenceInsert(q_s, t)""",
            "axis=1",
        ),
        ("row = Gather(x, q_i) q_t = SequenceInsert(q_s, row, zero)", "axis=0, new_axis=1"),
        (
            "row = Gather(x, q_i) sum = ReduceSum<keepdims=0>(row) q_t = SequenceInsert(q_s, sum)",
            "axis=0, new_axis=1",
        ),
    ],
)
def test_a_loop_fills_a_sequence(nodes, join, tmp_path):
    text = graph(ROWS, "y", f"{fill(nodes)} y = ConcatFromSequence<{join}>(q)")
    compare(save(text, tmp_path), [floats(5, 3), ints(5)], [floats(40, 2), ints(33)])


def test_a_loop_reads_what_it_appended(tmp_path):
    nodes = """row = Gather(x, q_i) later = Greater(q_i, zero)
        v = If(later) <then_branch = a () => (t) { u = SequenceAt(q_s, back) t = Add(u, row) },
                       else_branch = b () => (e) { e = Identity(row) }>
        q_t = SequenceInsert(q_s, v)"""
    text = graph(ROWS, "y", f"{fill(nodes)} y = ConcatFromSequence<axis=0, new_axis=1>(q)")
    compare(save(text, tmp_path), [floats(5, 3), ints(5)], [floats(2, 1), ints(1)])


def test_a_branch_appends(tmp_path):
    nodes = """row = Gather(x, q_i) top = ReduceSum<keepdims=0>(row) z = CastLike(zero, x)
        keeps = Greater(top, z)
        q_t = If(keeps) <then_branch = a () => (t) { t = SequenceInsert(q_s, row) },
                         else_branch = b () => (e) { e = Identity(q_s) }>"""
    after = "k = SequenceLength(q) y = ConcatFromSequence<axis=0, new_axis=1>(q)"
    path = save(graph(ROWS, "k, y", f"{fill(nodes)} {after}"), tmp_path)
    compare(path, [floats(20, 3), ints(20)])


def test_nested_loops_append_to_one_sequence(tmp_path):
    inner = loop("r", "q_i", "q_s", "row = Gather(x, r_i) r_t = SequenceInsert(r_s, row)")
    text = graph(
        ROWS, "y", f"{fill(inner + ' q_t = Identity(r)')} y = ConcatFromSequence<axis=0>(q)"
    )
    compare(save(text, tmp_path), [floats(6, 2), ints(6)])


def test_positions_at_run_time(tmp_path):
    after = """u = SequenceInsert(q, x, p) v = SequenceErase(u, r) w = SequenceErase(v)
               y = SequenceAt(v, p) z = ConcatFromSequence<axis=0>(w)"""
    text = graph(f"{ROWS}, int64 p, int64 r", "y, z", f"{fill(APPEND_PREFIX)} {after}")
    places = [(0, 0), (2, -1), (-4, 3), (3, 1)]
    compiled = compare(
        save(text, tmp_path), *([floats(5, 2), ints(4), ints(p), ints(r)] for p, r in places)
    )
    message = refusal(tools.run_model, compiled, [floats(5, 2), ints(4), ints(5), ints(0)])
    assert "the position in the sequence is 5, but must lie between -4 and 4" in message


def test_a_list_of_several_sizes_is_read_at_run_time(tmp_path):
    nodes = "t = Concat<axis=0>(x, x) s = SequenceConstruct(x, t, x) y = SequenceAt(s, n)"
    compare(save(graph(ROWS, "y", nodes), tmp_path), *([floats(2, 3), ints(n)] for n in (0, -2)))


@pytest.mark.parametrize(
    ("split", "join"),
    [
        ("<axis=1, keepdims=0>(x)", "axis=0, new_axis=1"),
        ("<axis=0>(x, two)", "axis=0"),
        ("<axis=1>(x, two)", "axis=1"),
        ("<axis=-2>(x, sizes)", "axis=1"),
    ],
)
@pytest.mark.parametrize("dtype", [np.float16, np.int64])
def test_splits(split, join, dtype, tmp_path):
    nodes = f"""s = SplitToSequence{split} n = SequenceLength(s) a = SequenceAt(s, back)
                e = SequenceErase(s, zero) y = ConcatFromSequence<{join}>(e)"""
    inputs = f"{np.dtype(dtype).name}[A, B, 3] x, int64[K] sizes"
    runs = [((3, 5, 3), [1, 0, 4]), ((4, 4, 3), [2, 2])]
    compare(
        save(graph(inputs, "n, a, y", nodes), tmp_path),
        *([(floats(*shape) * 9).astype(dtype), ints(sizes)] for shape, sizes in runs),
    )


@pytest.mark.parametrize("rows", ["N", "3"])
def test_sequence_map(rows, tmp_path):
    nodes = """s = SplitToSequence(x) u, v = SequenceMap(s, s, k) <body = b
        (float[?, ?] a, float[?, ?] b, float c) => (float[?, ?] p, float[?, ?] q)
        { p = Mul(a, c) q = Concat<axis=0>(b, p) }>
        y = ConcatFromSequence<axis=0>(u) z = SequenceAt(v, one)"""
    path = save(graph(f"float[{rows}, C] x, float k", "y, z", nodes), tmp_path)
    compare(path, [floats(3, 2), floats()])


def test_a_constant_number_of_passes_is_not_unrolled_and_keeps_sizes_static(tmp_path):
    def import_passes(count):
        nodes = f"n = Constant<value_int={count}>() {fill(APPEND_ROW)}"
        text = graph("float[5000, 2] x", "y", f"{nodes} y = ConcatFromSequence<axis=0>(q)")
        return imported(save(text, tmp_path))

    few, many = import_passes(100), import_passes(5000)
    assert "-> (tensor<10000xf32>" in many
    assert many.count(" = nn.") < 2 * few.count(" = nn.")
    compare(tmp_path / "model.onnx", [floats(5000, 2)])


def test_several_ranks_need_a_constant_number_of_passes(tmp_path):
    nodes = "start = SequenceConstruct(x) " + loop("q", "n", "start", APPEND_ROW)
    path = save(graph(ROWS, "y", f"{nodes} y = SequenceAt(q, back)"), tmp_path)
    assert "a sequence of several ranks" in refusal(imported, path)
    outputs = tools.run_model(path, [floats(30, 2)], "--input-value=n=20").outputs
    np.testing.assert_array_equal(outputs[0], floats(30, 2)[19])


def test_joining_needs_tensors_that_fit(tmp_path):
    text = graph(ROWS, "y", f"{fill(APPEND_PREFIX)} y = ConcatFromSequence<axis=1>(q)")
    path = save(text, tmp_path)
    assert "axis 0 of a tensor is 2" in refusal(tools.run_model, path, [floats(3, 2), ints(3)])
    assert "length is 0" in refusal(tools.run_model, path, [floats(3, 2), ints(0)])
