"""Past a stated limit, a model is refused by name. Within them, depth does no harm."""

import functools

import numpy as np
import onnx
import pytest

from support import onnx_text, tools
from support.tflite_writer import Model, schema


def refusal(path, *caps):
    compiler = [tools.BUILD / "bin/nn-compile", path, "-o", path.with_suffix(".o")]
    return onnx_text.refusal(tools.command, "prlimit", "--cpu=20", *caps, *compiler)


def padded(rank, folder):
    shape = ",".join(f"d{axis}" for axis in range(rank))
    text = f"""g (float[{shape}] x) => (float[{",".join("?" * rank)}] y)
        <int64[{2 * rank}] pads = {{{",".join("1" * 2 * rank)}}}> {{ y = Pad(x, pads) }}"""
    return onnx_text.save(text, folder)


@pytest.mark.parametrize("rank", [12, 16])
def test_too_many_computed_sizes(rank, tmp_path):
    assert "limit of 1024 terms" in refusal(padded(rank, tmp_path))


def test_computed_sizes_on_six_axes_work(tmp_path):
    onnx_text.compare(padded(6, tmp_path), [onnx_text.floats(2, 1, 3, 1, 2, 2)])


@pytest.mark.parametrize("shape", [[1] * 17, [2**31], [2**21, 2**20]])
def test_too_large_a_tensor(shape, tmp_path):
    text = f"g (float{shape} x) => (float{shape} y) {{ y = Relu(x) }}"
    assert "limit" in refusal(onnx_text.save(text, tmp_path))


def test_too_long_a_list_of_run_time_sizes(tmp_path):
    text = "g (float[4] x, int64[65536] axes) => (float y) { y = ReduceSum(x, axes) }"
    assert "limit of 1024" in refusal(onnx_text.save(text, tmp_path))


def test_too_many_windows_to_gather(tmp_path):
    model = Model()
    graph = model.add_graph()
    inputs = [graph.input([4]), graph.input([2**16, 2**16, 1], np.int32)]
    options = schema.StablehloGatherOptionsT([], [0], [0], 2, [1])
    graph.output(graph.op("STABLEHLO_GATHER", inputs, options, result=graph.tensor([1, 1])))
    assert "[4294967296, 1] must lie between" in refusal(model.save(tmp_path / "m.tflite"))


def chain(ops, length):
    model = onnx_text.parse(f"g (float[1,4] x0) => (float[1,4] x{length}) {{ x1 = Neg(x0) }}")
    for index in range(1, length):
        op = ops[index % len(ops)]
        inputs = [f"x{index}", "x0"] if op == "Add" else [f"x{index}"]
        model.graph.node.add(op_type=op, input=inputs, output=[f"x{index + 1}"])
    return model


def test_too_many_onnx_nodes(tmp_path):
    path = onnx_text.save(chain(["Neg"], 2**18 + 1), tmp_path)
    assert "262145 nodes, past the limit of 262144" in refusal(path)


def test_too_many_tflite_operators(tmp_path):
    model = Model()
    graph = model.add_graph()
    graph.output(graph.op("NEG", [graph.input([4])], result=graph.tensor([4])))
    # The vector's entries all lead to the one operator.
    (operator,) = model.table.subgraphs[0].operators
    operator.Pack = functools.cache(operator.Pack)
    model.table.subgraphs[0].operators *= 2**18 + 1
    assert "262145 nodes, past the limit of 262144" in refusal(model.save(tmp_path / "m.tflite"))


@pytest.mark.parametrize("ops", [["Neg", "Add"], ["Transpose", "Abs", "Transpose", "Neg"]])
def test_a_deep_graph_compiles_on_a_small_stack(ops, tmp_path):
    path, library = onnx_text.save(chain(ops, 4000), tmp_path), tmp_path / "m.so"
    compiler = [tools.BUILD / "bin/nn-compile", path, "-o", library, "--cpu=native"]
    tools.command("prlimit", f"--stack={256 << 10}", *compiler)
    x = np.array([[1, -2, 3, 0]], np.float32)
    onnx_text.assert_same(tools.run_model(library, [x]).outputs, onnx_text.run_reference(path, [x]))


def test_a_huge_constant_is_not_folded(tmp_path):
    text = """g (float[1] x) => (float[65536,65536] y) <int64[2] shape = {65536, 65536}> {
        ones = ConstantOfShape <value = float[1] {1}> (shape)
        twos = Add(ones, ones)
        y = Mul(x, twos) }"""
    compiler = [tools.BUILD / "bin/nn-compile", onnx_text.save(text, tmp_path)]
    tools.command("prlimit", f"--as={2 << 30}", *compiler, "-o", tmp_path / "m.o", "--cpu=native")
    assert (tmp_path / "m.o").stat().st_size < 100_000


def test_a_lack_of_memory_is_an_error(tmp_path):
    model = onnx_text.parse("g (float[1] x) => (float[500000000] y) { y = Add(x, w) }")
    values = onnx.numpy_helper.from_array(np.ones(1, np.float32), "w")
    places = onnx.numpy_helper.from_array(onnx_text.ints([7]))
    model.graph.sparse_initializer.add(values=values, indices=places, dims=[500_000_000])
    assert "error: out of memory" in refusal(onnx_text.save(model, tmp_path), f"--as={1 << 30}")


@pytest.mark.parametrize("opening", ["[", "{a = ", "tuple<"])
def test_deeply_nested_mlir(opening, tmp_path):
    (tmp_path / "m.mlir").write_text("module attributes {nn.x = " + opening * 200_000)
    assert "nest more than 1000 deep" in refusal(tmp_path / "m.mlir")


def test_deeply_nested_onnx(tmp_path):
    def field(number, contents):
        size, prefix = len(contents), bytes([number << 3 | 2])
        while size > 127:
            prefix, size = prefix + bytes([size & 127 | 128]), size >> 7
        return prefix + bytes([size]) + contents

    graph = b""
    for _ in range(5000):
        graph = field(1, field(5, field(6, graph)))  # a node's attribute's graph
    (tmp_path / "m.onnx").write_bytes(field(7, graph))
    assert "error: " in refusal(tmp_path / "m.onnx")
