"""Compiles models for each GPU driver, and packs them with their right outputs and gpu_run.py."""

import argparse
import hashlib
import json
import lzma
import os
import shutil
import tarfile
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import entries
import networks
import numpy as np
import onnx
from gpu_run import DRIVERS
from onnx import numpy_helper

from Devices import test_gpu_kernels
from Kernels.tester import Model
from support import REPOSITORY, Array, goldens, litert, minilm, ort, tools

# A prime, so that the rows of a tensor differ.
PERIOD = 4099
TILES = ["32x32", "64x32", "128x64"]


@dataclass
class Case:
    path: Path
    inputs: list[Array]
    outputs: list[Array]
    # For each output: "atol", "rtol", and perhaps the "ranges" that count.
    limits: list[dict[str, Any]]
    is_timed: bool = False


def pretrained(name: str, _: Path) -> Case:
    model = goldens.GoldenModel(name)
    limits = [
        {"atol": atol, "rtol": model.entry["rtol"], "ranges": port.get("compare")}
        for atol, port in zip(model.entry["atol"], model.entry["outputs"], strict=True)
    ]
    return Case(model.path, model.inputs, model.outputs, limits)


def kernels(family: Any, folder: Path) -> Case:
    kinds = [kind for kind in test_gpu_kernels.FAMILIES[family] if "float16" not in kind]
    cases = [case for kind in kinds for case in test_gpu_kernels.choose(family, kind, 2)]
    (path := folder / "model.mlir").write_text(Model(cases).text)
    runs = [max(case.runs, key=lambda run: run[0].values.size) for case in cases]
    outputs = [case.expect(run) for case, run in zip(cases, runs, strict=True)]
    limits = [
        {"atol": case.tolerance * float(np.abs(output).max(initial=0)), "rtol": 0}
        for case, output in zip(cases, outputs, strict=True)
    ]
    return Case(path, [x.values for run in runs for x in run if not x.is_constant], outputs, limits)


def timed(path: Path, inputs: list[Array]) -> Case:
    outputs = (ort.Session(path) if path.suffix == ".onnx" else litert.Session(path)).run(inputs)
    limits = [{"atol": 5e-5 * float(np.abs(each).max()), "rtol": 1e-4} for each in outputs]
    return Case(path, inputs, outputs, limits, is_timed=True)


def resnet50(folder: Path) -> Case:
    networks.write_resnet50(path := folder / "model.onnx", PERIOD)
    return timed(path, entries.noise(1, 3, 224, 224))


def mobilenet_v2(folder: Path) -> Case:
    networks.write_mobilenet_v2(path := folder / "model.tflite", PERIOD)
    return timed(path, entries.noise(1, 224, 224, 3))


def minilm_128(folder: Path) -> Case:
    model = onnx.load(minilm.download())
    for tensor in model.graph.initializer:
        values = numpy_helper.to_array(tensor)
        repeated = np.resize(values.ravel()[:PERIOD], values.shape)
        tensor.CopyFrom(numpy_helper.from_array(repeated, tensor.name))
    onnx.save(model, path := folder / "model.onnx")
    return timed(path, minilm.make_inputs(1, 128))


def list_makers() -> dict[str, Callable[[Path], Case]]:
    return {
        **{family.__name__: partial(kernels, family) for family in test_gpu_kernels.FAMILIES},
        **{name: partial(pretrained, name) for name in goldens.model_names()},
        **{make.__name__: make for make in (resnet50, mobilenet_v2, minilm_128)},
    }


def list_variants(case: Case) -> Iterator[tuple[str, str]]:
    for driver in DRIVERS:
        yield driver, "float32"
        if case.is_timed:
            yield from ((driver, variant) for variant in ["float16", *TILES])


def compile_variant(case: Case, folder: Path, driver: str, variant: str) -> None:
    """Weights are kept once, under their hash."""
    machine = json.loads((REPOSITORY / f"examples/devices/{driver}.json").read_text())
    machine["devices"][0]["options"] = {"tile": variant} if variant in TILES else {}
    library = folder / f"{driver}.{variant}.so"
    with tempfile.NamedTemporaryFile("w", suffix=".json") as devices:
        json.dump(machine, devices)
        devices.flush()
        options = ["--cpu=x86-64", "--policy=per-op", "--separate-weights"]
        options += ["--precision=float16"] * (variant == "float16")
        tools.compile_model(case.path, library, "--devices", devices.name, *options)
    weights = Path(f"{library}.weights")
    weights.symlink_to(
        weights.replace(folder / hashlib.sha256(weights.read_bytes()).hexdigest()).name
    )


def add_case(make: Callable[[Path], Case], folder: Path) -> None:
    folder.mkdir()
    with tempfile.TemporaryDirectory() as sources, ThreadPoolExecutor(os.cpu_count()) as pool:
        case = make(Path(sources))
        list(pool.map(lambda variant: compile_variant(case, folder, *variant), list_variants(case)))
    for kind, arrays in ("input", case.inputs), ("output", case.outputs):
        for index, values in enumerate(arrays):
            np.save(folder / f"{kind}_{index}.npy", values)
    facts = {"inputs": len(case.inputs), "limits": case.limits, "is_timed": case.is_timed}
    (folder / "case.json").write_text(json.dumps(facts))


def main() -> None:
    makers = list_makers()
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kit", type=Path)
    parser.add_argument("--only", nargs="+", choices=makers, default=list(makers), metavar="NAME")
    options = parser.parse_args()
    # The window spans a model's copies of its smaller weights.
    filters = [{"id": lzma.FILTER_LZMA2, "preset": 1, "dict_size": 32 << 20}]
    with (
        lzma.open(options.kit, "wb", filters=filters) as file,
        tarfile.open(fileobj=file, mode="w|") as kit,
        tempfile.TemporaryDirectory() as name,
    ):
        kit.add(tools.BUILD / "bin/nn-run", "nn-run")
        kit.add(Path(__file__).with_name("gpu_run.py"), "gpu_run.py")
        for model in options.only:
            print(f"compiling {model}", flush=True)
            add_case(makers[model], folder := Path(name, model))
            kit.add(folder, model)
            shutil.rmtree(folder)
    print(f"{options.kit}: {options.kit.stat().st_size / 1e6:.1f} MB")


if __name__ == "__main__":
    main()
