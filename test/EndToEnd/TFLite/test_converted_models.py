"""Real output of TensorFlow's converter, in each quantisation mode, gives LiteRT's answer."""

import contextlib

import numpy as np
import pytest

from support import CONVERTED, REPOSITORY, litert, tools
from support.goldens import assert_close
from support.runtime import Execution

MODELS = [*sorted(CONVERTED.glob("*.tflite")), REPOSITORY / "benchmarks/gru.tflite"]


def random_input(details, generator, shape=None):
    values = generator.uniform(-1, 1, shape or details["shape"])
    if details["dtype"] is np.int32:
        # Token ids, of which half are padding.
        return np.maximum(20 * values, 0).astype(np.int32)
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


def compare(path, run, generator, shape=None):
    mode = path.stem.partition("_")[2] or "float32"
    reference = litert.Session(path)
    ports = reference.interpreter.get_input_details()
    inputs = [random_input(each, generator, shape) for each in ports]
    goldens = reference.run(inputs)
    peers = []
    for kernels in litert.Kernels.OPTIMISED, litert.Kernels.XNNPACK:
        with contextlib.suppress(RuntimeError):
            peers.append(litert.Session(path, kernels).run(inputs))
    for index, (ours, golden) in enumerate(zip(run(inputs), goldens, strict=True)):
        spread = max(np.abs(peer[index].astype(float) - golden).max() for peer in peers)
        assert_close(ours, golden, tolerance(golden, spread, mode), 0, f"output {index}")


PLACES = pytest.mark.parametrize("devices", [(), ("--devices", tools.SIM_CONV)], ids=["cpu", "sim"])


@PLACES
@pytest.mark.parametrize("path", MODELS, ids=lambda path: path.stem)
@pytest.mark.long(unless=lambda path, devices: not devices or path.stem.endswith(("32", "_int8")))
def test_model_matches_litert(path, devices, seed, compiled):
    library = compiled(path, "--cpu", "native", *devices)
    generator = np.random.default_rng(seed)
    compare(path, lambda inputs: tools.run_model(library, inputs).outputs, generator)


@PLACES
@pytest.mark.parametrize("mode", ["float32", "int8"])
def test_one_object_serves_every_size(mode, devices, seed, compiled, runtime):
    path = CONVERTED / f"resizable_{mode}.tflite"
    (port,) = litert.Session(path).interpreter.get_input_details()
    options = "--cpu", "native", f"--input-shape={port['name']}=?x?x?x3", *devices
    execution, generator = Execution(runtime, compiled(path, *options)), np.random.default_rng(seed)
    for sizes in (2, 17, 24), (1, 1, 1), (3, 8, 5), (1, 38, 31), (5, 2, 11):
        compare(path, execution.run, generator, [*sizes, 3])
