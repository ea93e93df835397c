"""One object of a pretrained model matches ONNX Runtime at every size, and survives bad input."""

import os

import numpy as np
import pytest

from support import minilm, ort, tools
from support.goldens import assert_close
from support.runtime import INVALID_ARGUMENT, CallError, Execution

# The largest comes first.
IMAGES = [(2, 256, 320), (1, 32, 32), (1, 192, 256), (3, 96, 64), (1, 64, 288)]


def check(model, actual, expected):
    """With the tolerances of the model's goldens."""
    for index, outputs in enumerate(zip(actual, expected, strict=True)):
        assert_close(*outputs, model.entry["atol"][index], model.entry["rtol"], f"output {index}")


def refuse(execution, inputs, message):
    with pytest.raises(CallError, match=message) as failure:
        execution.run(inputs)
    assert (failure.value.status, execution.rung()) == (INVALID_ARGUMENT, "none")


def photos(model, batch, height, width):
    """Parts of the golden input, mirrored at its edges."""
    photo = np.pad(model.inputs[0], [(0, 0), (0, 0), (0, 128), (0, 128)], "symmetric")
    return [np.concatenate([photo[..., n : n + height, n : n + width] for n in range(batch)])]


@pytest.mark.parametrize("options", [tools.NATIVE, tools.SPLIT], ids=["cpu", "split"])
def test_yunet_at_five_sizes(options, golden, compiled, runtime):
    model = golden("yunet_dynamic")
    execution, session = Execution(runtime, compiled(model.path, *options)), ort.Session(model.path)
    allocations = set()
    for sizes in IMAGES:
        inputs = photos(model, *sizes)
        check(model, execution.run(inputs), session.run(inputs))
        assert execution.rung() == "none"
        allocations.add(runtime.allocations())
    assert len(allocations) == 1

    # Its feature maps no longer fit each other.
    refuse(execution, photos(model, 1, 48, 64), "node '")
    model.check(execution.run(model.inputs))


@pytest.mark.parametrize("fault", ["launch", "error", "lost"])
def test_yunet_at_five_sizes_under_a_fault(fault, golden, compiled, runtime):
    model = golden("yunet_dynamic")
    library, session = compiled(model.path, *tools.SPLIT), ort.Session(model.path)
    report = tools.run_model(library, model.inputs).report
    steps = [step["index"] for step in report["steps"] if step["device"] != "cpu"]
    for number, sizes in enumerate(IMAGES):
        execution, inputs = Execution(runtime, library), photos(model, *sizes)
        step = steps[number * len(steps) // len(IMAGES)]
        check(model, execution.run(inputs, (fault, step)), session.run(inputs))
        assert execution.rung() != "none"


def speech(rate, count):
    """Chunks of synthetic vowels and pauses in noise, each after its context."""
    size, context = rate * 512 // 16000, rate * 64 // 16000
    time = np.arange(count * size + context) / rate
    pitch = 130 + 30 * np.sin(5 * time)
    phase = 2 * np.pi * np.cumsum(pitch) / rate
    formants = [550 + 200 * np.sin(17 * time), 1500 + 500 * np.sin(11 * time), 2600]
    signal = sum(
        np.sin(n * phase) / n / (1 + ((n * pitch - formant) / 90) ** 2)
        for n in range(1, 25)
        for formant in formants
    )
    signal *= 0.4 * np.abs(np.sin(12 * time)) * (np.sin(2 * time) > 0)
    signal += np.random.default_rng(rate).normal(0, 0.003, signal.size)
    for start in range(0, count * size, size):
        yield signal[None, start : start + context + size].astype(np.float32)


def test_silero_over_many_chunks_at_both_rates(golden, compiled, runtime, is_long):
    model = golden("silero_vad")
    execution, session = (
        Execution(runtime, compiled(model.path, *tools.NATIVE)),
        ort.Session(model.path),
    )
    allocations = set()
    for rate in 16000, 8000:
        ours = theirs = [None, np.zeros([2, 1, 128], np.float32)]
        chances = []
        for chunk in speech(rate, 1000 if is_long else 250):
            ours = execution.run([chunk, ours[1], np.array(rate)])
            theirs = session.run([chunk, theirs[1], np.array(rate)])
            check(model, ours, theirs)
            chances.append(theirs[0].item())
            allocations.add(runtime.allocations())
        assert np.ptp(chances) > 0.5, "the signal does not exercise the model"
    assert len(allocations) == 1

    chunk, _, rate = model.inputs
    refuse(execution, [chunk, np.zeros([2, 3, 128], np.float32), rate], "node '")
    model.check(execution.run(model.inputs))


@pytest.fixture(scope="module")
def sentences(compiled, runtime):
    try:
        path = minilm.download()
    except OSError as error:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"no MiniLM: {error}")
    execution, session = Execution(runtime, compiled(path, "--cpu", "native")), ort.Session(path)

    def compare(inputs):
        (ours,), (theirs,) = execution.run(inputs), session.run(inputs)
        assert_close(ours, theirs, 5e-5 * np.abs(theirs).max(), 1e-4, "the hidden states")

    return execution, compare


def test_minilm_at_several_sizes(sentences):
    _, compare = sentences
    for batch, tokens in (1, 1), (2, 7), (1, 130), (5, 16), (3, 33):
        compare(minilm.make_inputs(batch, tokens))


def test_minilm_refuses_bad_input_and_goes_on(sentences):
    execution, compare = sentences
    ids, mask, types = inputs = minilm.make_inputs(2, 9)
    beyond = np.where(np.arange(9) == 8, minilm.VOCABULARY, ids)
    for bad, message in [
        ([ids, mask[:, :5], types], "node '"),
        ([ids, mask, np.tile(types, [2, 1])], "node '"),
        ([beyond, mask, types], f"node '.*word_embeddings.*{minilm.VOCABULARY}"),
        (minilm.make_inputs(1, 513), "node '"),
    ]:
        refuse(execution, bad, message)
        compare(inputs)
