"""Encoders and language models on GPUs, from one object for all lengths, against ONNX Runtime."""

import os
from collections.abc import Callable
from pathlib import Path

import numpy as np
import onnx
import pytest

from Devices.gpus import PATIENT, Gpu, ops_on_cpu
from Devices.test_gpu import PRODUCTS
from ONNX import test_onnx_group_query as group_query
from support import decoder, minilm, onnx_text, ort, tools
from support.goldens import assert_close
from support.runtime import Execution, Runtime

TEXT = np.random.default_rng(0).integers(0, decoder.WORDS, 80)
# Where examples/language/run.sh leaves it.
SMOL = Path(os.environ.get("NN_SMOL", tools.BUILD / "examples/language/smol")) / "model.onnx"


@pytest.fixture
def small_model(gpu: Gpu, made_once: Callable[..., Path], compiled: Callable[..., Path]) -> Path:
    return compiled(
        made_once("decoder", decoder.write) / "model.onnx", *gpu.options, decoder.FLAGS[0]
    )


def test_a_text_in_pieces_gives_the_logits_of_the_whole(
    small_model: Path, gpu: Gpu, runtime: Runtime, tmp_path: Path
) -> None:
    execution, expected = (
        gpu.start(runtime, small_model),
        decoder.expect(decoder.write(tmp_path), TEXT),
    )
    for first, end in (0, 7), (7, 8), (8, 10), (10, 79), (79, 80):
        (logits,) = execution.run(decoder.make_inputs(TEXT[first:end], first))
        np.testing.assert_allclose(logits, expected[:, first:end], 1e-4, 2e-5, strict=True)
    assert not ops_on_cpu(gpu.run(small_model, decoder.make_inputs([1], 0)).report) & PRODUCTS


@pytest.mark.parametrize("fault", ["lost", "crash"])
def test_a_lost_gpu_does_not_end_a_conversation(
    fault: str, small_model: Path, gpu: Gpu, runtime: Runtime, tmp_path: Path
) -> None:
    steps = gpu.run(small_model, decoder.make_inputs([1], 0)).report["steps"]
    (step,) = (step["index"] for step in steps if "nn.attention" in step["ops"])
    execution, expected = (
        Execution(runtime, small_model),
        decoder.expect(decoder.write(tmp_path), TEXT),
    )
    for past in range(6):
        inputs = decoder.make_inputs(TEXT[past : past + 1], past)
        (logits,) = execution.run(inputs, (fault, step) if past == 3 else None)
        np.testing.assert_allclose(logits[0, 0], expected[0, past], 1e-4, 2e-5)
        assert (execution.rung() != "none") == (past == 3)


@pytest.mark.parametrize("options", group_query.OPTIONS)
@pytest.mark.long(option="--all-gpu-tests")
def test_grouped_queries(options: str, gpu: Gpu, runtime: Runtime, tmp_path: Path) -> None:
    path = group_query.write(tmp_path, options, is_packed=False)
    execution = gpu.start(runtime, gpu.build(path))
    for case in (5, 0, [5, 5]), (1, 7, [8, 8]), (20, 9, [29]), (1, 30, [6, 3]):
        inputs = group_query.make_inputs(*case)
        onnx_text.assert_same(execution.run(inputs), onnx_text.run_reference(path, inputs))


@pytest.mark.long(option="--all-gpu-tests")
def test_minilm_at_three_lengths(gpu: Gpu, runtime: Runtime) -> None:
    path = minilm.download()
    library, session = gpu.build(path), ort.Session(path)
    execution = gpu.start(runtime, library)
    for batch, tokens in (1, 1), (2, 7), (1, 70):
        inputs = minilm.make_inputs(batch, tokens)
        (ours,), (theirs,) = execution.run(inputs), session.run(inputs)
        assert_close(ours, theirs, 5e-5 * np.abs(theirs).max(), 1e-4, "the hidden states")
    assert not ops_on_cpu(gpu.run(library, minilm.make_inputs(1, 2)).report) & PRODUCTS


@pytest.mark.skipif(not SMOL.exists(), reason="run examples/language/run.sh decode, or set NN_SMOL")
@pytest.mark.long(option="--all-gpu-tests")
def test_smollm2_in_4_bits(gpu: Gpu, runtime: Runtime, tmp_path: Path) -> None:
    # GPUs do not quantise a product's input, so the reference must not either.
    model = onnx.load(SMOL)
    for attribute in (each for node in model.graph.node for each in node.attribute):
        if attribute.name == "accuracy_level":
            attribute.i = 1
    session = ort.Session(onnx_text.save(model, tmp_path))
    flags = "--state=past_key_values.*=present.*", "--last-position=logits"
    library = gpu.build(SMOL, *flags, "--input-shape=input_ids=1x?")
    execution = gpu.start(runtime, library)
    caches = [np.zeros([1, 3, 0, 64], np.float32)] * 60
    # "Once upon a time"
    tokens = [6403, 1980, 253, 655]
    for _ in range(2):
        inputs = [
            onnx_text.ints([tokens]),
            np.ones([1, caches[0].shape[2] + len(tokens)], np.int64),
        ]
        expected, *caches = session.run(inputs + caches)
        (logits,) = execution.run(inputs)
        assert_close(logits, expected[:, -1:], 5e-5 * np.abs(expected).max(), 1e-4, "the logits")
        tokens = [int(logits.argmax())]
    first = [onnx_text.ints([[6403]]), onnx_text.ints([[1]])]
    assert not ops_on_cpu(tools.run_model(library, first, *PATIENT).report) & PRODUCTS
