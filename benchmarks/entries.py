"""The models that race, each with its inputs and a check of its outputs."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import networks
import numpy as np

from support import REPOSITORY, Array, goldens, litert, minilm, ort
from support.goldens import GoldenModel

MIN_MULTIPLY_ADDS = 1_000_000
EXPORTS = REPOSITORY / "build/exports"

# The greatest distance from the reference, over its norm, where rounding is part of the model.
# Rounding to 8 bits tips whole steps, which later layers amplify: see docs/performance.md.
DISTANCES = {"resnet18_qdq": 0.05, "minilm_int8": 0.1, "bfloat16": 0.05, "float16": 0.01}


@dataclass(frozen=True)
class Entry:
    name: str
    path: Path
    inputs: list[Array]
    check: Callable[[Sequence[Array]], None]


def compare(expected: list[Array], outputs: Sequence[Array]) -> None:
    """By the rule that gives the pretrained float models their tolerances."""
    for index, (actual, wanted) in enumerate(zip(outputs, expected, strict=True)):
        atol = 5e-5 * float(np.abs(wanted).max())
        goldens.assert_close(actual, wanted, atol, 1e-4, f"output {index}")


def compare_norms(limit: float, expected: list[Array], outputs: Sequence[Array]) -> None:
    for index, (actual, wanted) in enumerate(zip(outputs, expected, strict=True)):
        distance = np.linalg.norm(actual - wanted) / np.linalg.norm(wanted)
        assert distance <= limit, f"output {index} is {distance:.1%} from the reference"


def compare_near(limit: float, model: GoldenModel, outputs: Sequence[Array]) -> None:
    compare_norms(limit, model.keep_compared(model.outputs), model.keep_compared(outputs))


def make_entry(name: str, path: Path, inputs: list[Array], limit: float | None) -> Entry:
    """For a model without goldens, whose peer's plainest kernels stand in."""
    reference = ort.Session(path) if path.suffix == ".onnx" else litert.Session(path)
    check = functools.partial(compare_norms, limit) if limit else compare
    return Entry(name, path, inputs, functools.partial(check, reference.run(inputs)))


def noise(*shape: int) -> list[Array]:
    return [np.random.default_rng(0).standard_normal(shape, np.float32)]


def mobilenet_v2_f32(folder: Path) -> tuple[Path, list[Array]]:
    networks.write_mobilenet_v2(path := folder / "mobilenet_v2.tflite")
    return path, noise(1, 224, 224, 3)


def resnet50(folder: Path) -> tuple[Path, list[Array]]:
    networks.write_resnet50(path := folder / "resnet50.onnx")
    return path, noise(1, 3, 224, 224)


def minilm_128(_: Path) -> tuple[Path, list[Array]]:
    return minilm.download(), minilm.make_inputs(1, 128)


def keras_gru(_: Path) -> tuple[Path, list[Array]]:
    return Path(__file__).with_name("gru.tflite"), noise(1, 50, 32)


def resnet18(_: Path) -> tuple[Path, list[Array]]:
    return EXPORTS / "resnet18.onnx", noise(1, 3, 224, 224)


def resnet18_qdq(_: Path) -> tuple[Path, list[Array]]:
    return EXPORTS / "resnet18_qdq.onnx", noise(1, 3, 224, 224)


def minilm_int8(_: Path) -> tuple[Path, list[Array]]:
    return minilm.download("model_quantized.onnx"), minilm.make_inputs(1, 128)


def whisper_tiny_encoder(_: Path) -> tuple[Path, list[Array]]:
    return EXPORTS / "whisper_tiny_encoder.onnx", noise(1, 80, 3000)


def dinov2_small(_: Path) -> tuple[Path, list[Array]]:
    return EXPORTS / "dinov2_small.onnx", noise(1, 3, 224, 224)


HUB = (resnet18, resnet18_qdq, minilm_int8, whisper_tiny_encoder, dinov2_small)
MAKERS = {make.__name__: make for make in (mobilenet_v2_f32, resnet50, minilm_128, keras_gru, *HUB)}


def default_names() -> list[str]:
    pretrained = [
        name
        for name in goldens.model_names()
        if GoldenModel(name).entry["macs"] >= MIN_MULTIPLY_ADDS or name == "silero_vad"
    ]
    return [*pretrained, *MAKERS]


def load(name: str, folder: Path, precision: str = "float32") -> Entry:
    limit = DISTANCES.get(name, DISTANCES.get(precision))
    if name in MAKERS:
        return make_entry(name, *MAKERS[name](folder), limit)
    model = GoldenModel(name)
    # A precision does not reach 8-bit products, so those models keep their goldens' tolerances.
    if limit and all(output.dtype.kind == "f" for output in model.outputs):
        return Entry(name, model.path, model.inputs, functools.partial(compare_near, limit, model))
    return Entry(name, model.path, model.inputs, model.check)
