"""The states, settings and cache of an NNAPI compilation, and its specialisations."""

import os
import signal

import numpy as np
import pytest

from NNAPI.nnapi_client import adder, build, compile_graph, execute, floats, result_of, typed
from support.nnapi import words
from support.nnapi_graphs import Graph

X = floats(1, 2, 3, 4)
TOKEN = bytes(32)
PREFERENCES = [
    f"getPreferredMemory{what}For{side}"
    for what in ("Alignment", "Padding")
    for side in ("Input", "Output")
]


@pytest.fixture
def compiler(tmp_path, monkeypatch):
    """Puts a shell script in nn-compile's place."""

    def replace(script):
        (path := tmp_path / "compiler").write_text(f"#!/bin/sh\n{script}\n")
        path.chmod(0o755)
        monkeypatch.setenv("NN_COMPILER", str(path))

    return replace


def assert_unusable(compilation):
    for name in "Execution_create", "Burst_create":
        assert result_of(compilation.library.create, name, compilation) == "BAD_STATE"
    for name in PREFERENCES:
        assert compilation.result(name, 0, words([0])) == "BAD_STATE"


def set_cache_files(compilation, model_files, data_files=()):
    lists = [words(model_files), len(model_files), words(data_files), len(data_files)]
    name = "SL_ANeuralNetworksCompilation_setCachingFromFds"
    return compilation.library.result(name, compilation, *lists, TOKEN)


@pytest.mark.parametrize("is_valid", [True, False])
def test_states(library, compiler, is_valid):
    compilation = compile_graph(library, adder(), finish=False)
    assert_unusable(compilation)
    if not is_valid:
        compiler("exit 1")
    assert compilation.result("finish") == ("NO_ERROR" if is_valid else "OP_FAILED")
    # The state is checked before the values, which are bad too.
    for call in [
        ("finish",),
        ("setPreference", 9),
        ("setPriority", 9),
        ("setTimeout", 1),
        ("setCaching", b".", TOKEN),
    ]:
        assert compilation.result(*call) == "BAD_STATE"
    assert set_cache_files(compilation, [2**31 - 1]) == "BAD_STATE"
    if not is_valid:
        assert_unusable(compilation)
        return
    for name in PREFERENCES:
        compilation.call(name, 0, answer := words([0]))
        assert answer[0] == 64
        assert compilation.result(name, 1, answer) == "BAD_DATA"


def test_settings(library):
    compilation = compile_graph(library, adder(), finish=False)
    for setter, good, bad in [
        ("setPreference", [0, 1, 2], [-1, 3]),
        ("setPriority", [90, 100, 110], [0, 95, 111]),
    ]:
        assert {compilation.result(setter, value) for value in good} == {"NO_ERROR"}
        assert {compilation.result(setter, value) for value in bad} == {"BAD_DATA"}
    assert set_cache_files(compilation, [2**31 - 1]) == "BAD_DATA"
    assert set_cache_files(compilation, [], [2**31 - 1]) == "BAD_DATA"
    assert compilation.result("setTimeout", 1) == "BAD_DATA"
    on_two = compile_graph(library, adder(), "nn-cpu", "nnapi-reference", finish=False)
    assert on_two.result("setTimeout", 1) == "BAD_DATA"


@pytest.mark.parametrize("text", ["two", "-1", "2x", "9" * 20])
def test_a_bad_thread_count_is_named_and_ignored(library, monkeypatch, capfd, text):
    monkeypatch.setenv("NN_THREADS", text)
    assert execute(compile_graph(library, adder()), [X])[0].tolist() == [2, 3, 4, 5]
    assert f"NN_THREADS: '{text}' is not a count" in capfd.readouterr().err


def test_a_deadline_ends_the_compiler_and_zero_clears_it(library, compiler, tmp_path):
    cleared = compile_graph(library, adder(), "nn-cpu", finish=False)
    cleared.call("setTimeout", 1)
    cleared.call("setTimeout", 0)
    cleared.call("finish")
    compiler("exec sleep 600")
    compilation = compile_graph(library, adder(), "nn-cpu", finish=False)
    compilation.call("setTimeout", 50_000_000)
    assert compilation.result("finish") == "MISSED_DEADLINE_PERSISTENT"


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ("kill -SEGV $$", "died of signal 11"),
        ("echo no room >&2; exit 1", "failed: no room"),
        ("exit 0", "nn-compile failed"),
        ('echo junk > "$2"', "cannot open"),
    ],
)
def test_a_dead_compiler(library, compiler, capfd, monkeypatch, tmp_path, script, cause):
    compiler(script)
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setenv("TMPDIR", str(scratch))
    assert result_of(compile_graph, library, adder()) == "OP_FAILED"
    assert cause in capfd.readouterr().err
    assert not list(scratch.iterdir())


def test_a_missing_compiler(library, monkeypatch, tmp_path):
    monkeypatch.setenv("NN_COMPILER", str(tmp_path / "absent"))
    assert result_of(compile_graph, library, adder()) == "OP_FAILED"


def test_a_program_that_ignores_its_children(library):
    before = signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    try:
        assert execute(compile_graph(library, adder()), [X])[0].tolist() == [2, 3, 4, 5]
    finally:
        signal.signal(signal.SIGCHLD, before)


def test_shapes_that_cannot_fit_name_the_operation(library, capfd):
    assert result_of(compile_graph, library, adder(output_sizes=[5])) == "OP_FAILED"
    assert "node '0:ADD': output 0 must have shape [5], not [4]" in capfd.readouterr().err


def add_through(library, cache, addend):
    return execute(compile_graph(library, adder(addend), cache=cache), [X])[0][0] - X[0]


def test_a_second_start_needs_no_compiler(library, compiler, tmp_path):
    cache = tmp_path / "cache"
    # The token is the same for both.
    assert [add_through(library, cache, addend) for addend in (1, 2)] == [1, 2]
    assert [entry.stat().st_mode & 0o777 for entry in cache.iterdir()] == [0o600] * 2
    compiler("exit 1")
    assert [add_through(library, cache, addend) for addend in (1, 2)] == [1, 2]
    for call in [("setPreference", 0), ("setCaching", bytes(cache), b"x" * 32)]:
        compilation = compile_graph(library, adder(), cache=cache, finish=False)
        compilation.call(*call)
        assert compilation.result("finish") == "OP_FAILED"


def test_cache_trouble_only_means_compiling(library, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    add_through(library, tmp_path, 1)
    (entry,) = tmp_path.iterdir()
    good = entry.read_bytes()
    for damaged in good[:100], good[:-1] + bytes([good[-1] ^ 1]):
        entry.write_bytes(damaged)
        with library.counting("compiled", 1):
            assert add_through(library, tmp_path, 1) == 1
        assert entry.read_bytes() == good
    assert add_through(library, entry / "not a folder", 2) == 2
    # An empty name is not the working directory, and the last setter wins.
    compilation = compile_graph(library, adder(3), cache=tmp_path, finish=False)
    compilation.call("setCaching", b"", TOKEN)
    compilation.call("finish")
    assert list(tmp_path.iterdir()) == [entry]


def test_a_cache_in_descriptors(library, tmp_path):
    for addend, hits in (1, 0), (1, 1), (2, 0):
        compilation = compile_graph(library, adder(addend), finish=False)
        file = os.open(tmp_path / "code", os.O_RDWR | os.O_CREAT)
        assert set_cache_files(compilation, [file]) == "NO_ERROR"
        os.close(file)
        with library.counting("cache hits", hits):
            compilation.call("finish")
        assert execute(compilation, [X])[0][0] == 1 + addend


def test_the_sixteen_latest_specialisations_are_kept(library):
    with library.counting("compiled", 0):
        compilation = compile_graph(library, adder(input_sizes=[], output_sizes=[]))

    def add(size):
        x, y = np.arange(size, dtype=np.float32), np.zeros(size, np.float32)
        execution = library.create("Execution_create", compilation)
        execution.call("setInput", 0, typed([size]), x, x.nbytes)
        execution.call("setOutput", 0, None, y, y.nbytes)
        execution.call("compute")
        assert y.tolist() == (x + 1).tolist()

    for sizes, compiled in (range(1, 17), 16), ([1], 0), ([17], 1), ([1, 3, 17], 0), ([2], 1):
        with library.counting("compiled", compiled):
            for size in sizes:
                add(size)


def test_an_axis_that_is_computed_from_an_input(library):
    graph, x = Graph(), np.arange(6, dtype=np.float32).reshape(2, 3)
    data, given = graph.input([2, 3]), graph.input([1], "int32")
    axes = graph.op("SUB", [given, [1], 0], graph.tensor([1], "int32"))
    graph.op("REDUCE_SUM", [data, axes, False], graph.output([0]))
    compilation = library.compilation(build(library, graph))
    with library.counting("compiled", 2):
        for axis in 0, 1, 0:
            (sums,) = execute(compilation, [x, np.array([axis + 1], np.int32)])
            assert sums.tolist() == x.sum(axis).tolist()
    assert result_of(execute, compilation, [x, np.array([9], np.int32)]) == "OP_FAILED"


def test_an_input_that_is_sometimes_omitted(library):
    graph, x = Graph(), np.arange(6, dtype=np.float32).reshape(1, 2, 3)
    graph.op("TRANSPOSE", [graph.input([1, 2, 3]), graph.input([3], "int32")], graph.output([]))
    compilation = compile_graph(library, graph)
    for order in None, np.array([0, 2, 1], np.int32):
        assert execute(compilation, [x, order])[0].tolist() == x.transpose(order).tolist()
    assert result_of(execute, compilation, [None, None]) == "OP_FAILED"
