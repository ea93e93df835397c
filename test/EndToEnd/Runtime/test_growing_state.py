"""`--state`: caches that grow in place, and other state that a model's ports carry."""

import json
import pickle

import numpy as np
import pytest

from support import decoder, onnx_text, ort, tools
from support.decoder import STATE, expect, make_inputs
from support.onnx_text import floats
from support.runtime import Execution

TEXT = np.random.default_rng(0).integers(0, decoder.WORDS, 400)


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return decoder.write(tmp_path_factory.mktemp("decoder"))


@pytest.fixture(scope="module")
def library(path):
    return onnx_text.build(path, decoder.FLAGS[0])


@pytest.fixture
def model(nn, library):
    return nn.load(library)


def feed(model, ids):
    return model.run(*make_inputs(ids, model.state_length))[0]


def assert_near(actual, expected):
    np.testing.assert_allclose(actual, expected, 1e-4, 2e-5, strict=True)


def test_a_text_in_pieces_gives_the_logits_of_the_whole(model, path):
    assert [port.name for port in model.inputs + model.outputs] == ["ids", "visible", "logits"]
    pieces = [feed(model, piece) for piece in np.split(TEXT, [7, 8, 9, 12, 130, 131, 399])]
    assert_near(np.concatenate(pieces, 1), expect(path, TEXT))


def test_the_batch_follows_the_first_input(nn, model, path):
    texts = TEXT[:30].reshape(3, 10)
    feed(model, texts[:, :9])
    assert_near(feed(model, texts[:, 9:]), expect(path, texts)[:, 9:])
    with pytest.raises(nn.ArgumentError):
        feed(model, [1])
    model.reset_state()
    assert_near(feed(model, [1]), expect(path, [1]))


def test_a_step_copies_no_cache_and_allocates_nothing(library, runtime, tmp_path):
    tools.run_model(library, make_inputs([1], 0), "--trace", trace := tmp_path / "trace.json")
    kernels = [event["name"].split()[0] for event in json.loads(trace.read_text())["traceEvents"]]
    assert (kernels.count("attention"), kernels.count("concat")) == (2, 0)
    execution, counts = Execution(runtime, library), []
    for past in range(300):
        execution.run(make_inputs([TEXT[past]], past))
        counts.append(runtime.allocations())
    assert counts[2] == counts[-1]


def test_a_cache_moves_whole_when_it_outgrows_its_room(nn, tmp_path):
    text = """g (float[2, N] x, float[2, P] past) => (float[2, T] y, float[2, T] next) {
      next = Concat <axis = 1> (past, x)
      y = Neg(next)
    }"""
    model = nn.compile(onnx_text.save(text, tmp_path), cpu="native", state={"past": "next"})
    pieces = [floats(2, size) for size in (3, 0, 5000, 1, 20000)]
    for count, piece in enumerate(pieces, 1):
        np.testing.assert_array_equal(model.run(piece)[0], -np.concatenate(pieces[:count], 1))


def test_cutting_saving_and_forking(nn, model, library, path):
    expected = expect(path, TEXT[:21])[:, 20:]
    empty = model.save_state()
    feed(model, TEXT[:20])
    saved, fork = model.save_state(), model.fork()
    feed(model, [1, 2, 3])
    model.truncate_state(20)
    restored = nn.load(library)
    restored.restore_state(saved)
    for each in model, fork, restored:
        assert each.state_length == 20
        assert_near(feed(each, TEXT[20:21]), expected)
    model.restore_state(empty)
    fork.truncate_state(0)
    assert (
        model.save_state() == fork.save_state() == pickle.loads(pickle.dumps(restored)).save_state()
    )


def test_what_fails_leaves_the_state_as_it_was(nn, model, tmp_path):
    feed(model, TEXT[:5])
    saved = model.save_state()
    huge = saved[:24] + (2**62).to_bytes(8, "little") + saved[32:]
    other = nn.compile(onnx_text.save(COUNTER, tmp_path), cpu="native", state={"sum": "next"})
    for call, argument, message in [
        (model.truncate_state, 6, "has the length 5, and cannot be cut to 6"),
        (model.truncate_state, -1, "cannot be cut"),
        (model.restore_state, saved[:-1], "damaged or cut short"),
        (model.restore_state, saved + b"0", "damaged or cut short"),
        (model.restore_state, huge, "damaged or cut short"),
        (model.restore_state, b"", "not from nn_execution_save_state"),
        (model.restore_state, other.save_state(), "other states"),
        (other.truncate_state, 0, "replaces state 'sum'"),
        (lambda ids: feed(model, ids), [1, decoder.WORDS], "index"),
    ]:
        with pytest.raises(nn.ArgumentError, match=message):
            call(argument)
        assert model.save_state() == saved


@pytest.mark.parametrize("ops", [["nn.matmul"], ["*"]])
def test_a_fault_in_the_middle_changes_no_logit(ops, path, runtime, tmp_path):
    (device,) = json.loads(tools.SIM_CONV.read_text())["devices"]
    (devices := tmp_path / "devices.json").write_text(
        json.dumps({"devices": [device | {"ops": ops}]})
    )
    options = *decoder.FLAGS, *tools.NATIVE, "--devices", devices, "--policy=per-op"
    library = tools.compile_model(path, tmp_path / "m.so", *options)
    steps = tools.run_model(library, make_inputs([1], 0)).report["steps"]
    last = max(index for index, step in enumerate(steps) if step["device"] != "cpu")
    execution, expected = Execution(runtime, library), expect(path, TEXT[:12])
    faults = {2: "error", 4: "corrupt", 6: "lost", 9: "crash"}
    for past in range(12):
        fault = (faults[past], last) if past in faults else None
        assert_near(execution.run(make_inputs([TEXT[past]], past), fault)[0], expected[:, [past]])
        assert not fault or execution.rung() != "none"


@pytest.mark.parametrize("isolate", [True, False])
def test_a_cache_on_a_device_follows_each_change(nn, isolate, path, compiled):
    library = compiled(path, decoder.FLAGS[0], *tools.ALL_ON_SIM)
    model = nn.load(library, mode="no-fallback", result_checks=False, isolate=isolate)

    def feed_last(text):
        assert_near(feed(model, text[-1:]), expect(path, text)[:, -1:])

    feed(model, TEXT[:20])
    for end in range(21, 40):
        feed_last(TEXT[:end])
    saved = model.save_state()
    for cuts in [30], [25, 22]:
        for length in cuts:
            model.truncate_state(length)
        feed(model, TEXT[50:55])
        feed_last([*TEXT[: cuts[-1]], *TEXT[50:56]])
    model.restore_state(saved)
    feed_last(TEXT[:40])
    model.reset_state()
    feed(model, TEXT[60:70])
    feed_last(TEXT[60:71])


COUNTER = """g (float[B, 2] x, float[?, 2] sum) => (float[B, 2] y, float[?, 2] next) {
  next = Add(sum, x)
  y = Neg(next)
}"""


def test_a_state_that_is_replaced_starts_as_zeros(nn, tmp_path):
    model = nn.compile(onnx_text.save(COUNTER, tmp_path), cpu="native", state={"sum": "next"})
    assert [model.run(np.ones([3, 2], np.float32))[0][2, 1] for _ in range(3)] == [-1, -2, -3]


def test_a_window_that_slides_starts_empty(nn, tmp_path):
    text = """g (float[N] x, float[?] past) => (float[?] y, float[?] next) {
      y = Concat <axis = 0> (past, x)
      next = Slice(y, start, end)
    }"""
    path = onnx_text.write(text, tmp_path, start=onnx_text.ints([-3]), end=onnx_text.ints([99]))
    model = nn.compile(path, cpu="native", state={"past": "next"})
    outputs = [model.run(np.float32(x))[0].tolist() for x in ([1, 2], [3, 4], [5])]
    assert outputs == [[1, 2], [1, 2, 3, 4], [2, 3, 4, 5]]


def test_silero_streams(nn, golden):
    source = golden("silero_vad")
    model, session = (
        nn.compile(source.path, cpu="native", state={"state": "stateN"}),
        ort.Session(source.path),
    )
    feed = dict(zip(session.names, source.inputs, strict=True))
    state = np.zeros_like(feed.pop("state"))
    for chunk in floats(4, *feed["input"].shape) / 10:
        feed["input"] = chunk
        expected, state = session.session.run(None, feed | {"state": state})
        assert_near(model.run(**feed)[0], expected)


def test_outputs_are_left_out_or_cut_to_their_last_position(path):
    past = [np.zeros([1, 2, 0, 16], np.float32)] * 4
    options = "--drop-output=present.*", "--last-position=logits"
    (logits,) = tools.run_model(path, make_inputs(TEXT[:9], 0) + past, *options).outputs
    assert_near(logits, expect(path, TEXT[:9])[:, -1:])


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ("--state=past.*", "it must be INPUT=OUTPUT"),
        ("--state=past.*=logits", "with one * in both"),
        ("--state=cache.*=present.*", "no input is named 'cache.*'"),
        ("--state=past.*=next.*", "no output is named 'next.0.key'"),
        ("--state=ids=logits", "'ids' cannot be both"),
        ("--drop-output=scores", "'scores', which is no output"),
        ("--drop-output=*", "at least one output"),
    ],
)
def test_wrong_options_are_refused(path, option, message, tmp_path):
    assert message in onnx_text.refusal(tools.compile_model, path, tmp_path / "m.so", option)


def test_nn_compile_describes_the_state(path):
    info = tools.tool("nn-compile", path, "--info", *decoder.FLAGS)
    assert 'state 3:  "past.1.value" float32[?x?x2x16]' in info


def test_python_takes_the_same_options(nn, path):
    model = nn.compile(path, cpu="native", state=STATE, last_position=["logits"])
    assert model.inputs[0].dim_names == ("batch", "fresh")
    assert_near(feed(model, TEXT[:9]), expect(path, TEXT[:9])[:, -1:])
