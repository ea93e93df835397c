"""The runtimes that nn-mlir races, each at its fastest and held to the same precision."""

import functools
from collections.abc import Callable
from dataclasses import dataclass

from entries import Entry

from support import Array, litert, ort


@dataclass(frozen=True)
class Settings:
    threads: int = 1
    precision: str = "float32"


Loaded = tuple[list[Array], Callable[[], object]]
"""The outputs of the first run, and what runs the model again."""


def load_onnxruntime(entry: Entry, settings: Settings) -> Loaded:
    session = ort.Session(entry.path, optimised=True, threads=settings.threads)
    feed = dict(zip(session.names, entry.inputs, strict=True))
    return session.run(entry.inputs), functools.partial(session.session.run, None, feed)


def load_litert(entry: Entry, settings: Settings) -> Loaded:
    session = litert.Session(entry.path, litert.Kernels.XNNPACK, settings.threads)
    return session.run(entry.inputs), session.interpreter.invoke


def load_openvino(entry: Entry, settings: Settings) -> Loaded:
    # Only in its own turns, since it starts threads.
    import openvino

    precision = {"float32": "f32", "bfloat16": "bf16", "float16": "f16"}[settings.precision]
    options = {"INFERENCE_NUM_THREADS": settings.threads, "INFERENCE_PRECISION_HINT": precision}
    request = openvino.Core().compile_model(entry.path, "CPU", options).create_infer_request()
    outputs = list(request.infer(entry.inputs).to_tuple())
    # The request keeps its inputs, and shared outputs are not copied.
    return outputs, functools.partial(request.infer, share_outputs=True)


LOADERS = {"ONNX Runtime": load_onnxruntime, "LiteRT": load_litert, "OpenVINO": load_openvino}
PACKAGES = {"ONNX Runtime": "onnxruntime", "LiteRT": "ai-edge-litert", "OpenVINO": "openvino"}


def names_for(entry: Entry) -> list[str]:
    return ["ONNX Runtime" if entry.path.suffix == ".onnx" else "LiteRT", "OpenVINO"]
