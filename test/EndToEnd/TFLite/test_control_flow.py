"""What passes through TFLite's IF and WHILE: variables, quantised tensors, sizes and lists."""

import numpy as np
import pytest

from support import REPOSITORY, litert, tools
from support.runtime import DEADLINE_MISSED, CallError, Execution
from support.tflite_writer import Quantization, schema
from TFLite.op_cases.cases import Cases, ints
from TFLite.op_cases.control import count_to, integer_op
from TFLite.op_cases.structure import handle, initialise


@pytest.fixture
def c(tmp_path):
    return Cases("", 0, tmp_path / "model.tflite")


def load(c, runtime, options=tools.NATIVE):
    library = tools.compile_model(c.model.save(c.path), c.path.with_suffix(".so"), *options)
    return Execution(runtime, library)


def compare(c, runtime, runs):
    """With the blocks' ops on a device, and on the CPU."""
    for options in tools.ALL_ON_SIM, tools.NATIVE:
        execution, session = load(c, runtime, options), litert.Session(c.path)
        for inputs in runs:
            c.check(execution.run(inputs), session.run(inputs))
    return execution


def add_loop(c, condition, body, inputs, types):
    options = schema.WhileOptionsT(condition.index, body.index)
    start = c.graph.input([], np.int32)
    c.add([start, *inputs], options, op="WHILE", types=[np.int32, *types])


def read(graph, resource):
    return graph.op("READ_VARIABLE", [resource], result=graph.tensor([3]))


def resource_input(graph):
    tensor = graph.input([])
    tensor.table.type = schema.TensorType.RESOURCE
    return tensor


def test_a_variable_written_in_a_branch_of_a_loop(c, runtime):
    initialise(c.model, c.graph, total=c.values([3]))
    writes, skips = c.model.add_graph(), c.model.add_graph()
    resource = resource_input(writes)
    total = writes.op("ADD", [read(writes, resource), c.values([3])])
    writes.add_op("ASSIGN_VARIABLE", [resource, total], [])
    writes.output(total)
    skips.output(skips.op("NEG", [read(skips, resource_input(skips))]))

    condition, body, (step, x) = count_to(c.model, 5, lambda graph: [graph.input([3])])
    is_late = body.op("GREATER", [step, ints(1)], result=body.tensor([], bool))
    options = schema.IfOptionsT(writes.index, skips.index)
    chosen = body.op("IF", [is_late, handle(body, "total")], options, body.tensor([3]))
    body.output(body.op("ADD", [x, chosen]))
    add_loop(c, condition, body, [c.values([3])], [np.float32])
    c.add([read(c.graph, handle(c.graph, "total"))], op="NEG")
    compare(c, runtime, [[ints(start)] for start in (0, 5, 3, 0)])


def test_quantised_tensors_cross_as_they_are(c, runtime):
    steps = Quantization([0.05], [-7])

    def tensor(make):
        return make([11], np.int8, quantization=steps)

    condition, body, (_, x) = count_to(c.model, 3, lambda graph: [tensor(graph.input)])
    term = body.constant(np.arange(-12, -1, dtype=np.int8), quantization=steps)
    body.output(body.op("ADD", [x, term], schema.AddOptionsT(), tensor(body.tensor)))
    add_loop(c, condition, body, [tensor(c.graph.input)], [np.int8])
    c.graph.table.tensors[-1].quantization = x.table.quantization
    x = np.arange(-125, 125, 23).astype(np.int8)
    compare(c, runtime, [[x, ints(start)] for start in (0, 2, 3)])


def test_a_growing_tensor_allocates_only_on_its_longest_run(c, runtime):
    condition, body, (_, x) = count_to(c.model, 40, lambda graph: [graph.input([2])])
    body.output(body.op("CONCATENATION", [c.values([50]), x], schema.ConcatenationOptionsT()))
    add_loop(c, condition, body, [c.values([2])], [np.float32])
    execution = compare(c, runtime, [[ints(0)]])
    allocations = runtime.allocations()
    for start in 39, 40, 7, 0:
        c.check(execution.run([ints(start)]), litert.Session(c.path).run([ints(start)]))
    assert runtime.allocations() == allocations


@pytest.mark.parametrize("is_read", [False, True])
def test_a_list_as_the_converter_writes_it(c, runtime, is_read):
    condition, body, (step, items) = count_to(c.model, 5, lambda graph: [graph.input([6, 3])])

    def pair(first, second):
        return integer_op(body, "PACK", first, ints(second), options=schema.PackOptionsT(2))

    head = body.op("SLICE", [items, ints([0, 0]), pair(step, -1)])
    after = integer_op(body, "ADD", step, ints(1))
    tail = body.op("SLICE", [items, pair(after, 0), ints([-1, -1])])
    factor = body.op("GATHER", [items, after]) if is_read else body.op("CAST", [step])
    item = body.op("MUL", [c.values([1, 3]), factor])
    body.output(body.op("CONCATENATION", [head, item, tail], schema.ConcatenationOptionsT()))
    add_loop(c, condition, body, [c.values([6, 3])], [np.float32])
    execution = compare(c, runtime, [[ints(start)] for start in (0, 5, 2)])
    assert execution.declared[1].shape == (6, 3)
    with pytest.raises(CallError, match="node 't"):
        execution.run([ints(-2)])


def test_no_step_of_a_keras_layer_copies_its_outputs():
    text = tools.tool("nn-translate", "--import-tflite", REPOSITORY / "benchmarks/gru.tflite")
    body = text[text.index("nn.loop") : text.index("nn.yield")].split("\n", 1)[1]
    assert "nn.matmul" in body
    assert "50x1x64" not in body


def test_an_endless_loop_ends_at_the_timeout(c, runtime):
    condition, body, (step,) = count_to(c.model, 1, lambda graph: [])
    body.table.outputs = [integer_op(body, "MUL", step, step).index]
    add_loop(c, condition, body, [], [])
    execution = load(c, runtime)
    execution.set_loop_timeout(0.01)
    with pytest.raises(CallError) as failure:
        execution.run([ints(0)])
    assert failure.value.status == DEADLINE_MISSED
    assert execution.run([ints(7)]) == [7]


@pytest.mark.parametrize(
    ("flaw", "message"),
    [
        ("missing", "there is no subgraph 9"),
        ("recursive", "subgraph 0 calls itself"),
        ("count", "subgraph 2 has 1 results, but must have 2"),
        ("rank", r"the loop has both 'f32' \[3\] and 'f32' \[1, 3\]"),
    ],
)
def test_a_bad_loop_is_refused(c, flaw, message):
    condition, body, (_, x) = count_to(c.model, 2, lambda graph: [graph.input([3])])
    if flaw != "count":
        body.output(body.op("EXPAND_DIMS", [x, ints(0)]))
    body.index = {"missing": 9, "recursive": 0}.get(flaw, body.index)
    add_loop(c, condition, body, [c.input([3])], [np.float32])
    with pytest.raises(tools.CommandError, match=message) as refusal:
        tools.compile_model(c.model.save(c.path), c.path.with_suffix(".o"))
    assert refusal.value.status == 1
