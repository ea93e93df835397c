"""If, Loop and Scan against ONNX Runtime."""

import numpy as np
import pytest

from support import onnx_text, tools
from support.onnx_text import floats, imported, ints, refusal, save

YES, NO = np.array(True), np.array(False)


def compare(path, *input_lists):
    """On the CPU, and with the blocks' ops on a device."""
    split = tools.compile_model(path, path.with_name("split.so"), *tools.ALL_ON_SIM)
    for inputs in input_lists:
        run = tools.run_model(split, inputs, "--no-fallback")
        onnx_text.assert_same(run.outputs, onnx_text.run_reference(path, inputs))
    return onnx_text.compare(path, *input_lists)


def branch(result, condition, taken, otherwise):
    """An If whose branches are lists of nodes that end in `t` and `e`."""
    return f"""{result} = If({condition}) <
        then_branch = a () => ({result}_t) {{ {taken} {result}_t = Identity({result}t) }},
        else_branch = b () => ({result}_e) {{ {otherwise} {result}_e = Identity({result}e) }}>"""


SQUEEZE = branch("v", "c", "vt = Squeeze(x, last)", "ve = Identity(x)")
IS_THIN = """s = Shape(x) n = Gather(s, last) one = Constant<value_int=1>() c = Equal(n, one)"""


def test_branches_of_different_sizes(tmp_path):
    nodes = branch("y", "c", "yt = Concat<axis=0>(x, x)", "ye = Neg(x)")
    path = save(f"g (float[N] x, bool c) => (float[?] y) {{ {nodes} }}", tmp_path)
    compare(path, [floats(3), YES], [floats(2), NO], [floats(0), YES])


def test_a_constant_condition_imports_one_branch(tmp_path):
    nodes = branch("y", "c", "yt = Neg(x)", "ye = local.Missing(x)")
    path = save(f"g (float[2] x, bool c) => (float[2] y) {{ {nodes} }}", tmp_path)
    assert "nn.if" not in imported(path, "--input-value=c=true")
    assert "local.Missing is not supported" in refusal(imported, path)


def test_branches_of_different_ranks(tmp_path):
    text = f"""g (float[A, B] x) => (float[?, ?] y) <int64[1] last = {{-1}}>
               {{ {IS_THIN} {SQUEEZE} y = Flatten<axis=0>(v) }}"""
    compare(save(text, tmp_path), [floats(3, 1)], [floats(3, 2)])


def test_ranks_that_differ_until_after_an_outer_branch(tmp_path):
    outer = branch("w", "d", f"{IS_THIN} {SQUEEZE} wt = Neg(v)", "we = Abs(x)")
    text = f"""g (float[A, B] x, bool d) => (int64[?] y) <int64[1] last = {{-1}}>
               {{ {outer} y = Shape(w) }}"""
    compare(save(text, tmp_path), *([floats(3, n), d] for n in (1, 2) for d in (YES, NO)))


@pytest.mark.parametrize(("declared", "fits", "other"), [("[?]", 1, 2), ("[?, ?]", 2, 1)])
def test_an_output_has_the_rank_that_it_declares(declared, fits, other, tmp_path):
    text = f"""g (float[A, B] x) => (float{declared} y) <int64[1] last = {{-1}}>
               {{ {IS_THIN} {SQUEEZE} y = Neg(v) }}"""
    path = save(text, tmp_path)
    compiled = compare(path, [floats(3, fits)])
    message = refusal(tools.run_model, compiled, [floats(3, other)])
    assert "is compiled for the ranks of" in message or "a squeezed axis is 2" in message
    outputs = tools.run_model(path, [floats(3, other)], f"--input-shape=x=?x{other}").outputs
    assert outputs[0].ndim == other


@pytest.mark.parametrize(
    "nodes",
    [
        "v = Squeeze(x) y = Shape(v)",
        "v = Squeeze(x) w = Neg(x) u = Squeeze(w) t = Mul(u, v) y = Flatten<axis=0>(t)",
        branch("v", "yes", "vt = Squeeze(x)", "ve = Neg(x)") + " y = Shape(v)",
    ],
)
def test_squeezing_whichever_sizes_are_1(nodes, tmp_path):
    path = save(f"g (float[A, 1, B, 2] x, bool yes) => (y) {{ {nodes} }}", tmp_path)
    compare(path, *([floats(a, 1, b, 2), YES] for a in (1, 3) for b in (0, 1, 2)))


def test_a_squeezed_batch_reaches_a_dense_layer(tmp_path):
    text = """g (float[N, 4, 1, 1] x, float[3, 4] w) => (float[?, 3] y) {
        v = Squeeze(x) y = Gemm<transB=1>(v, w) }"""
    compare(save(text, tmp_path), *([floats(n, 4, 1, 1), floats(3, 4)] for n in (1, 2)))


def test_a_branch_whose_shapes_do_not_fit_fails_when_it_is_taken(tmp_path):
    nodes = branch("y", "c", "yt = Neg(x)", "[sum] ye = Add(x, z)")
    text = f"g (float[A] x, float[B] z, bool c) => (float[?] y) {{ {nodes} }}"
    path = save(text, tmp_path)
    shapes = "--input-shape=x=2", "--input-shape=z=3"
    run = tools.run_model(path, [floats(2), floats(3), YES], *shapes)
    np.testing.assert_array_equal(run.outputs[0], -floats(2))
    message = refusal(tools.run_model, path, [floats(2), floats(3), NO], *shapes)
    assert "takes its else branch, which cannot run with these shapes: node 'sum'" in message


def test_copies_of_the_graph_are_bounded(tmp_path):
    steps = [
        branch(f"x{i + 1}", "c", f"x{i + 1}t = Flatten(x{i})", f"x{i + 1}e = Shape(x{i})")
        for i in range(40)
    ]
    path = save(f"g (int64[N] x0, bool c) => (y) {{ {' '.join(steps)} y = Size(x40) }}", tmp_path)
    assert "too many copies" in refusal(imported, path)


def test_loop_that_grows_and_ends_early(tmp_path):
    text = """g (float[N] x, int64 most, bool go) => (float[?] y, int64[?] sizes) {
        y, sizes = Loop(most, go, x) <body = b (int64 i, bool c, float[?] v) =>
                                             (bool more, float[?] w, int64 n) {
            w = Concat<axis=0>(v, x) n = Size(w) limit = Constant<value_int=10>()
            more = Less(n, limit) }> }"""
    runs = [(2, 100, YES), (2, 2, YES), (3, 0, YES), (3, 5, NO), (20, 2**62, YES)]
    compare(save(text, tmp_path), *([floats(n), ints(most), go] for n, most, go in runs))


def test_a_loop_with_a_carried_value_left_out(tmp_path):
    text = """g () => (float[1] y) <int64 n = {2}> {
        y = Loop(n, "", "") <body = b (int64 i, bool c, float[1] v) => (bool d, float[1] w) {
            d = Identity(c) w = Neg(v) }> }"""
    assert "must not be left out" in refusal(imported, save(text, tmp_path))


def test_nested_loops_over_a_dynamic_size(tmp_path):
    text = """g (float[N, 3] x) => (float[?, 3] y) <int64 zero = {0}, bool go = {1}> {
        s = Shape(x) n = Gather(s, zero)
        y = Loop(n, go) <body = b (int64 i, bool c) => (bool c2, float[3] z) {
            c2 = Identity(c) row = Gather(x, i)
            z = Loop(i, go, row) <body = b (int64 j, bool d, float[3] v) => (bool d2, float[3] w) {
                d2 = Identity(d) earlier = Gather(x, j) w = Add(v, earlier) }> }> }"""
    compare(save(text, tmp_path), [floats(4, 3)], [floats(1, 3)])


def test_loop_that_fills_a_sequence(tmp_path):
    text = """g (float[3, N] x) => (float[?, ?] y) <int64 n = {3}, bool go = {1}> {
        empty = SequenceEmpty()
        all = Loop(n, go, empty) <body = b (int64 i, bool c, seq(float) s) =>
                                           (bool d, seq(float) t) {
            d = Identity(c) row = Gather(x, i) t = SequenceInsert(s, row) }>
        y = ConcatFromSequence<axis=1, new_axis=1>(all) }"""
    compare(save(text, tmp_path), [floats(3, 4)])


@pytest.mark.parametrize("direction", [0, 1])
def test_scan_along_other_axes(direction, tmp_path):
    text = f"""g (float[N] h, float[N, T] x, float[T, N] z) => (float[N] last, float[N, T] y) {{
        last, y = Scan(h, x, z) <num_scan_inputs=2, scan_input_axes=[1, 0], scan_output_axes=[-1],
            scan_input_directions=[{direction}, 1], scan_output_directions=[{direction}],
            body = b (float[N] s, float[N] a, float[N] b) => (float[N] t, float[N] o) {{
                m = Mul(s, a) t = Add(m, b) o = Neg(t) }}> }}"""
    compare(
        save(text, tmp_path),
        *([floats(n), floats(n, t), floats(t, n)] for n, t in ((2, 5), (9, 1))),
    )


def test_scan_of_opset_8(tmp_path):
    text = """g (int64[B] n, float[B, 2] h, float[B, T, 2] x) => (float[B, 2] l, float[B, T, 2] y) {
        l, y = Scan(n, h, x) <num_scan_inputs=1,
            body = b (float[2] s, float[2] a) => (float[2] t, float[2] o) {
                t = Add(s, a) o = Neg(t) }> }"""
    compare(save(text, tmp_path, 8), [ints([4, 1, 3]), floats(3, 2), floats(3, 4, 2)])
