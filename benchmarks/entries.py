"""The models that race, each with its inputs and a check of its outputs."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import networks
import numpy as np

from support import Array, goldens, litert, minilm, ort
from support.goldens import GoldenModel

MIN_MULTIPLY_ADDS = 1_000_000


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


def make_entry(name: str, path: Path, inputs: list[Array]) -> Entry:
    """For a model without goldens, whose peer's plainest kernels stand in."""
    reference = ort.Session(path) if path.suffix == ".onnx" else litert.Session(path)
    return Entry(name, path, inputs, functools.partial(compare, reference.run(inputs)))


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


MAKERS = {make.__name__: make for make in (mobilenet_v2_f32, resnet50, minilm_128, keras_gru)}


def default_names() -> list[str]:
    pretrained = [
        name
        for name in goldens.model_names()
        if GoldenModel(name).entry["macs"] >= MIN_MULTIPLY_ADDS or name == "silero_vad"
    ]
    return [*pretrained, *MAKERS]


def load(name: str, folder: Path) -> Entry:
    if name in MAKERS:
        return make_entry(name, *MAKERS[name](folder))
    model = GoldenModel(name)
    return Entry(name, model.path, model.inputs, model.check)
