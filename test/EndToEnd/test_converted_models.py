"""Real output of TensorFlow's converter, in each quantisation mode, gives LiteRT's answer."""

import contextlib
from pathlib import Path

import numpy as np
import pytest

from nn_testing import litert, tools
from nn_testing.goldens import assert_close

MODELS = sorted(Path(__file__).with_name("converted").glob("*.tflite"))


def random_input(details, generator):
    values = generator.uniform(-1, 1, details["shape"])
    if details["dtype"] is np.float32:
        return values.astype(np.float32)
    scale, zero_point = details["quantization"]
    limits = np.iinfo(details["dtype"])
    return np.clip(np.rint(values / scale) + zero_point, limits.min, limits.max).astype(
        limits.dtype
    )


def tolerance(golden, spread, mode):
    """The rule of the pretrained models. `spread` is how far apart LiteRT's own kernels are."""
    peak = np.abs(golden).max()
    if golden.dtype.kind != "f":
        return max(2 * spread, 2)
    if mode in ("float32", "float16"):
        return max(10 * spread, 5e-5 * peak, 1e-6)
    return max(2 * spread, peak / 128)


@pytest.mark.parametrize("path", MODELS, ids=lambda path: path.stem)
def test_model_matches_litert(path, seed, compiled):
    mode = path.stem.split("_", 1)[1]
    reference = litert.Session(path)
    generator = np.random.default_rng(seed)
    inputs = [random_input(each, generator) for each in reference.interpreter.get_input_details()]
    goldens = reference.run(inputs)
    peers = []
    for kernels in litert.Kernels.OPTIMISED, litert.Kernels.XNNPACK:
        with contextlib.suppress(RuntimeError):
            peers.append(litert.Session(path, kernels).run(inputs))

    for options in (), ("--devices", tools.SIM_CONV):
        outputs = tools.run_model(compiled(path, "--cpu", "native", *options), inputs).outputs
        for index, (ours, golden) in enumerate(zip(outputs, goldens, strict=True)):
            spread = max(np.abs(peer[index].astype(float) - golden).max() for peer in peers)
            assert_close(ours, golden, tolerance(golden, spread, mode), 0, f"output {index}")
