"""The states and arguments of an NNAPI execution, with its events, bursts and memory."""

import mmap
import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from NNAPI.nnapi_client import (
    adder,
    build,
    compile_graph,
    counting_loop,
    execute,
    floats,
    result_of,
    typed,
)
from support import nnapi
from support.nnapi import bind, words
from support.nnapi_graphs import Graph

X = floats(1, 2, 3, 4)
READ_WRITE = mmap.PROT_READ | mmap.PROT_WRITE
SETTERS = [
    ("setReusable", True),
    ("setLoopTimeout", 1),
    ("setTimeout", 1),
    ("setMeasureTiming", True),
    ("enableInputAndOutputPadding", True),
]


@pytest.fixture(scope="module")
def plain(library):
    """y = x + 1, on one device."""
    return compile_graph(library, adder(), "nn-cpu")


@pytest.fixture(scope="module")
def open_ended(library):
    """The same with an output of unknown rank, on all devices."""
    return compile_graph(library, adder(output_sizes=[]))


@pytest.fixture(scope="module")
def loop(library):
    return compile_graph(library, counting_loop(), "nn-cpu")


@pytest.fixture
def y():
    return np.zeros(4, np.float32)


@pytest.fixture
def pipe():
    """Its reading end is a fence, which a write signals."""
    reader, writer = os.pipe()
    with open(reader, "rb") as fence, open(writer, "wb", buffering=0) as signal:
        yield fence.fileno(), signal


def fresh(compilation):
    return compilation.library.create("Execution_create", compilation)


def start(execution, *dependencies, duration=0):
    events = np.array([each.value for each in dependencies], np.uintp)
    name = "Execution_startComputeWithDependencies"
    return execution.library.create(name, execution, events, len(events), duration, group="Event")


def map_file(library, contents, protection=READ_WRITE):
    """The memory, and its floats."""
    with open(os.memfd_create("memory"), "w+b", buffering=0) as file:
        file.write(contents.tobytes())
        memory = library.create(
            "Memory_createFromFd", contents.nbytes, protection, file.fileno(), 0
        )
        return memory, np.frombuffer(mmap.mmap(file.fileno(), 0), np.float32)


def test_bad_arguments(plain, y):
    execution = fresh(plain)
    for setter in "setInput", "setOutput":
        for index, kind, length in [
            (1, None, 16),
            (-1, None, 16),
            (0, None, 12),
            (0, None, 20),
            (0, None, 0),
            (0, typed([5]), 20),
            (0, typed([0]), 16),
            (0, typed([4, 1]), 16),
            (0, typed([4], "TENSOR_INT32"), 16),
        ]:
            assert execution.result(setter, index, kind, y, length) == "BAD_DATA"
        execution.call(setter, 0, typed([4]), y, 16)
        assert execution.result(setter, 0, None, y, 16) == "BAD_STATE"


def test_an_input_needs_its_whole_shape(library):
    compilation = compile_graph(library, adder(input_sizes=[0, 0], output_sizes=[]))
    for kind in None, typed([0, 4]), typed([]):
        assert fresh(compilation).result("setInput", 0, kind, X, 16) == "BAD_DATA"


def test_unbound_arguments(plain, y):
    assert bind(fresh(plain), [X], []).result("compute") == "BAD_DATA"
    assert result_of(start, bind(fresh(plain), [], [y])) == "BAD_DATA"


def test_an_output_cannot_overlap_an_input(plain, y):
    assert bind(fresh(plain), [y], [y]).result("compute") == "OP_FAILED"


def test_padding(plain):
    execution, roomy = fresh(plain), np.full(8, 9, np.float32)
    execution.call("enableInputAndOutputPadding", True)
    assert execution.result("setOutput", 0, None, roomy, 12) == "BAD_DATA"
    assert execution.result("setOutput", 0, None, roomy, 1 << 32) == "BAD_DATA"
    bind(execution, [X], [roomy])
    assert execution.result("enableInputAndOutputPadding", False) == "BAD_STATE"
    execution.call("compute")
    assert roomy.tolist() == [2, 3, 4, 5, 9, 9, 9, 9]


def test_buffers_need_no_alignment(open_ended):
    x, y = (np.zeros(17, np.uint8)[1:] for _ in range(2))
    x[:] = X.view(np.uint8)
    bind(fresh(open_ended), [x], [y]).call("compute")
    assert y.tobytes() == (X + 1).tobytes()


@pytest.mark.parametrize("is_reusable", [False, True])
def test_after_computing(plain, y, is_reusable):
    execution, x = fresh(plain), X.copy()
    execution.call("setReusable", is_reusable)
    bind(execution, [x], [y]).call("compute")
    for call in [*SETTERS, ("setInput", 0, None, x, 16), ("setOutput", 0, None, y, 16)]:
        assert execution.result(*call) == "BAD_STATE"
    x[0] = 7
    assert (execution.result("compute"), y[0]) == (
        ("NO_ERROR", 8) if is_reusable else ("BAD_STATE", 2)
    )


def test_while_computing(library, plain, y, pipe):
    execution, fence = fresh(plain), library.create("Event_createFromSyncFenceFd", pipe[0])
    execution.call("setReusable", True)
    event = start(bind(execution, [X], [y]), fence)
    queries = [("getOutputOperandRank", 0, words([0])), ("getDuration", 0, words([0, 0]))]
    results = {execution.result(*call) for call in [("compute",), *SETTERS, *queries]}
    # It is ignored.
    execution.result("free")
    before = y.tolist()
    pipe[1].write(b"1")
    assert (results, before) == ({"BAD_STATE"}, [0] * 4)
    with ThreadPoolExecutor(3) as threads:
        assert set(threads.map(event.result, ["wait"] * 6)) == {"NO_ERROR"}
    assert y.tolist() == [2, 3, 4, 5]
    assert nnapi.output_shape(execution, 0) == [4]


def test_freeing_an_event_waits(loop, y):
    inputs = [floats(0), floats(2e6)]
    execution = bind(fresh(loop), inputs, [y[:1]])
    loop.library.create("Execution_startCompute", execution, group="Event").free()
    assert y[0] == 2e6


def test_dependencies_run_in_order(library, plain, y, pipe):
    z = np.zeros(4, np.float32)
    first, second = bind(fresh(plain), [X], [y]), bind(fresh(plain), [y], [z])
    earlier = start(first, library.create("Event_createFromSyncFenceFd", pipe[0]))
    event = start(second, earlier)
    pipe[1].write(b"1")
    event.call("wait")
    assert z.tolist() == [3, 4, 5, 6]


def test_a_failed_dependency(library, plain, y, pipe):
    first, second = bind(fresh(plain), [X], [y]), bind(fresh(plain), [X], [y])
    fence = library.create("Event_createFromSyncFenceFd", pipe[0])
    pipe[1].close()
    assert fence.result("wait") == "OP_FAILED"
    failed = start(first, fence)
    assert start(second, failed).result("wait") == failed.result("wait") == "OP_FAILED"
    assert not y.any()


def test_fence_descriptors(library, plain, y, pipe):
    for descriptor in -1, 0, 2**31 - 1:
        assert result_of(library.create, "Event_createFromSyncFenceFd", descriptor) == "BAD_DATA"
    answer = np.zeros(1, np.int32)
    library.create("Event_createFromSyncFenceFd", pipe[0]).call("getSyncFenceFd", answer)
    assert answer[0] != pipe[0]
    assert os.path.sameopenfile(answer[0], pipe[0])
    os.close(answer[0])
    execution = bind(fresh(plain), [X], [y])
    assert (start(execution).result("getSyncFenceFd", answer), answer[0]) == ("BAD_DATA", -1)


def test_what_a_fenced_run_needs(plain, open_ended, y):
    assert result_of(start, bind(fresh(open_ended), [X], [y])) == "BAD_DATA"
    execution = bind(fresh(open_ended), [X], [])
    execution.call("setOutput", 0, typed([4]), y, 16)
    assert result_of(lambda: start(execution, duration=1)) == "BAD_DATA"
    start(execution).call("wait")
    execution = bind(fresh(plain), [X], [y])
    assert start(execution, duration=1).result("wait") == "MISSED_DEADLINE_PERSISTENT"


def test_shape_queries(library):
    graph = Graph()
    x = graph.input([2, 2])
    graph.op("ABS", [x], graph.output([]))
    graph.op("RANK", [x], graph.output([], "INT32"))
    compilation, answer = compile_graph(library, graph), words([0, 0])
    outputs = [np.zeros(3, np.float32), np.zeros(1, np.int32)]
    execution = bind(fresh(compilation), [X], outputs)
    assert execution.result("getOutputOperandDimensions", 0, answer) == "BAD_STATE"
    assert execution.result("compute") == "OUTPUT_INSUFFICIENT_SIZE"
    for query, index, result, expected in [
        ("Rank", 0, "OUTPUT_INSUFFICIENT_SIZE", [2, 0]),
        ("Dimensions", 0, "OUTPUT_INSUFFICIENT_SIZE", [2, 2]),
        ("Rank", 1, "NO_ERROR", [0, 0]),
        ("Dimensions", 1, "BAD_DATA", [0, 0]),
        ("Rank", 2, "BAD_DATA", [0, 0]),
    ]:
        assert (
            execution.result(f"getOutputOperand{query}", index, answer := words([0, 0])) == result
        )
        assert list(answer) == expected


def test_asking_for_a_fixed_shape_takes_no_memory(library, y):
    """The output would have 4 TiB."""
    graph = Graph()
    graph.op("FILL", [[2**20, 2**20], graph.input([], "FLOAT32")], graph.output([]))
    execution = bind(fresh(compile_graph(library, graph)), [X[:1]], [y])
    assert execution.result("compute") == "OUTPUT_INSUFFICIENT_SIZE"
    assert nnapi.output_shape(execution, 0) == [2**20, 2**20]


def test_a_short_fixed_output_beside_one_that_varies(library, y):
    graph = Graph()
    x = graph.input([4])
    graph.op("ABS", [x], graph.output([]))
    graph.op("SLICE", [x, graph.input([1], "int32"), [-1]], graph.output([]))
    inputs = [X, np.ones(1, np.int32)]
    execution = bind(fresh(compile_graph(library, graph)), inputs, [y[:1], y[1:]])
    assert execution.result("compute") == "OUTPUT_INSUFFICIENT_SIZE"
    assert [nnapi.output_shape(execution, index) for index in (0, 1)] == [[4], [3]]


def test_an_output_that_contradicts_its_binding(open_ended, y):
    execution = bind(fresh(open_ended), [X], [])
    execution.call("setOutput", 0, typed([2, 2]), y, 16)
    assert execution.result("compute") == "OP_FAILED"
    assert execution.result("getOutputOperandRank", 0, words([0])) == "BAD_STATE"


def test_omitted_outputs_and_sizes_that_depend_on_data(library):
    graph = Graph()
    x, begin = graph.input([4]), graph.input([1], "int32")
    rest = graph.op("SLICE", [x, begin, [-1]], graph.output([0]))
    graph.op("NEG", [rest], graph.output([0]))
    graph.op("ABS", [x], graph.output([4]))
    execution = fresh(compile_graph(library, graph))
    execution.call("setReusable", True)
    first, negated = np.zeros(1, np.int32), np.zeros(3, np.float32)
    bind(execution, [X, first], [None, negated, None])
    for first[0], result in (
        (2, "NO_ERROR"),
        (0, "OUTPUT_INSUFFICIENT_SIZE"),
        (4, "NO_ERROR"),
        (1, "NO_ERROR"),
    ):
        assert execution.result("compute") == result
        assert nnapi.output_shape(execution, 1) == [4 - first[0]]
    assert negated.tolist() == [-2, -3, -4]
    first[0] = 5
    assert execution.result("compute") == "OP_FAILED"
    assert execution.result("getOutputOperandRank", 1, words([0])) == "BAD_STATE"


def test_timing_and_timeouts(plain, open_ended, y):
    done, duration = bind(fresh(open_ended), [X], [y]), np.zeros(1, np.uint64)
    done.call("compute")
    # The devices are checked before the state.
    assert done.result("setMeasureTiming", True) == done.result("setTimeout", 1) == "BAD_DATA"
    assert done.result("getDuration", 0, duration) == "BAD_STATE"
    for timeout, computed, timed in (
        (0, "NO_ERROR", "NO_ERROR"),
        (1, "MISSED_DEADLINE_PERSISTENT", "BAD_STATE"),
    ):
        execution = bind(fresh(plain), [X], [y])
        execution.call("setMeasureTiming", True)
        execution.call("setTimeout", timeout)
        assert execution.result("compute") == computed
        for code in range(4):
            assert (execution.result("getDuration", code, duration), duration[0]) == (
                timed,
                2**64 - 1,
            )
        assert execution.result("getDuration", 4, duration) == "BAD_DATA"


@pytest.mark.parametrize(
    ("setter", "nanoseconds", "result"),
    [
        ("setTimeout", 0, "MISSED_DEADLINE_TRANSIENT"),
        ("setLoopTimeout", 0, "MISSED_DEADLINE_TRANSIENT"),
        ("setLoopTimeout", 10**7, "MISSED_DEADLINE_TRANSIENT"),
        ("setTimeout", 10**7, "MISSED_DEADLINE_PERSISTENT"),
    ],
)
def test_an_endless_loop(loop, y, setter, nanoseconds, result):
    inputs = [floats(0), floats(np.inf)]
    execution = bind(fresh(loop), inputs, [y[:1]])
    execution.call(setter, nanoseconds)
    assert execution.result("compute") == result


@pytest.mark.long
def test_a_loop_timeout_is_cut_to_the_maximum(loop, y):
    """If it were not, the deadline would end the loop, with another code."""
    inputs = [floats(0), floats(np.inf)]
    execution = bind(fresh(loop), inputs, [y[:1]])
    execution.call("setLoopTimeout", 2**62)
    execution.call("setTimeout", 120 * 10**9)
    assert execution.result("compute") == "MISSED_DEADLINE_TRANSIENT"


def test_bursts(library, plain, loop, y):
    burst, endless = library.create("Burst_create", loop), [floats(0), floats(np.inf)]
    assert bind(fresh(plain), [X], [y]).result("burstCompute", burst) == "BAD_DATA"
    outputs, results = [y[:1], y[1:2]], []

    def compute(output):
        """Until one of the two has found the other in the burst."""
        while "BAD_STATE" not in results:
            execution = bind(fresh(loop), endless, [output])
            execution.call("setLoopTimeout", 20_000_000)
            results.append(execution.result("burstCompute", burst))
            assert len(results) < 200

    with ThreadPoolExecutor(2) as threads:
        list(threads.map(compute, outputs))
    assert set(results) == {"BAD_STATE", "MISSED_DEADLINE_TRANSIENT"}


def test_threads_share_a_compilation(plain):
    def add(first):
        return all(
            execute(plain, [X + each])[0][0] == each + 2 for each in range(first, first + 50)
        )

    with ThreadPoolExecutor(4) as threads:
        assert all(threads.map(add, [0, 100, 200, 300]))


def test_memory_from_a_file(library, plain):
    with open(os.memfd_create("short"), "wb") as file:
        file.truncate(16)
        for length, descriptor, offset in (
            (0, file.fileno(), 0),
            (16, -1, 0),
            (16, file.fileno(), 1),
        ):
            arguments = length, READ_WRITE, descriptor, offset
            assert result_of(library.create, "Memory_createFromFd", *arguments) == "BAD_DATA"
    assert result_of(library.create, "Memory_createFromAHardwareBuffer", X) == "UNMAPPABLE"

    memory, contents = map_file(library, np.tile(X, 2))
    read_only, _ = map_file(library, np.tile(X, 2), mmap.PROT_READ)
    execution = fresh(plain)
    for offset, length in (20, 16), (0, 0), (-8, 16), (2**32, 16):
        assert execution.result("setInputFromMemory", 0, None, memory, offset, length) == "BAD_DATA"
    assert execution.result("setOutputFromMemory", 0, None, read_only, 0, 16) == "BAD_DATA"
    assert memory.result("copy", read_only) == "BAD_DATA"
    execution.call("setInputFromMemory", 0, None, read_only, 0, 16)
    execution.call("setOutputFromMemory", 0, None, memory, 16, 16)
    read_only.free()
    execution.call("compute")
    assert contents.tolist() == [1, 2, 3, 4, 2, 3, 4, 5]


def describe(library, *roles):
    description = library.create("MemoryDesc_create")
    for side, compilation in roles:
        description.call(f"add{side}Role", compilation, 0, 1.0)
    return description


def allocate(description):
    description.call("finish")
    return description.library.create("Memory_createFromDesc", description)


def test_bad_descriptions(library, plain, open_ended, loop):
    description = describe(library)
    assert description.result("finish") == "BAD_DATA"
    assert result_of(library.create, "Memory_createFromDesc", description) == "BAD_STATE"
    graph = Graph()
    graph.op("FILL", [graph.input([4], "int32"), graph.input([], "FLOAT32")], graph.output([]))
    other, unfinished = compile_graph(library, graph), compile_graph(library, adder(), finish=False)
    description.call("addInputRole", plain, 0, 1.0)
    for role in [
        (unfinished, 0, 1.0),
        (plain, 1, 1.0),
        (plain, 0, 1.0),
        (other, 0, 1.0),
        (loop, 0, 1.0),
    ]:
        assert description.result("addInputRole", *role) == "BAD_DATA"
    for frequency in 0.0, 1.5, -1.0, float("nan"):
        assert description.result("addOutputRole", plain, 0, frequency) == "BAD_DATA"
    for sizes in [5], [4, 1]:
        assert description.result("setDimensions", len(sizes), words(sizes)) == "BAD_DATA"
    description.call("finish")
    for call in [("finish",), ("addOutputRole", plain, 0, 1.0), ("setDimensions", 1, words([4]))]:
        assert description.result(*call) == "BAD_STATE"

    scalar = describe(library)
    scalar.call("addInputRole", other, 1, 1.0)
    assert scalar.result("setDimensions", 1, words([1])) == "BAD_DATA"
    assert result_of(allocate, describe(library, ("Output", open_ended))) == "OP_FAILED"


def test_memory_from_a_description(library, plain, open_ended, y):
    memory = allocate(describe(library, ("Output", open_ended), ("Input", plain)))
    file, contents = map_file(library, X)

    def consume():
        execution = bind(fresh(plain), [], [y])
        execution.call("setInputFromMemory", 0, None, memory, 0, 0)
        return execution.result("compute")

    assert (consume(), memory.result("copy", file)) == ("OP_FAILED", "BAD_DATA")
    assert fresh(plain).result("setOutputFromMemory", 0, None, memory, 0, 0) == "BAD_DATA"
    assert fresh(open_ended).result("setInputFromMemory", 0, None, memory, 0, 0) == "BAD_DATA"
    assert fresh(plain).result("setInputFromMemory", 0, None, memory, 0, 16) == "BAD_DATA"
    model = build(library, adder(), finish=False)
    assert model.result("setOperandValueFromMemory", 2, memory, 0, 4) == "BAD_DATA"

    producer = bind(fresh(open_ended), [X], [])
    assert producer.result("setOutputFromMemory", 0, typed([2, 2]), memory, 0, 0) == "BAD_DATA"
    producer.call("setOutputFromMemory", 0, None, memory, 0, 0)
    producer.call("compute")
    assert (consume(), y.tolist()) == ("NO_ERROR", [3, 4, 5, 6])
    memory.call("copy", file)
    assert contents.tolist() == [2, 3, 4, 5]
    contents[0] = 9
    file.call("copy", memory)
    assert (consume(), y[0]) == ("NO_ERROR", 10)
    assert map_file(library, floats(1))[0].result("copy", memory) == "BAD_DATA"
    assert consume() == "OP_FAILED"
