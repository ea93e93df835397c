"""Runs a model in its format's own runtime, and gives the tensors that are asked for."""

import importlib
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ._runtime import Error
from ._tensors import Array


def _need(module: str, package: str) -> Any:
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise Error(f"verify needs this format's own runtime: `pip install {package}`") from error


def _field(number: int, payload: bytes) -> bytes:
    """In protobuf's encoding."""
    head, size = [number << 3 | 2], len(payload)
    while size >= 0x80:
        head.append(size & 0x7F | 0x80)
        size >>= 7
    return bytes([*head, size]) + payload


def run_onnx(path: Path, inputs: Mapping[str, Array], names: Sequence[str]) -> list[Array]:
    ort = _need("onnxruntime", "onnxruntime")
    settings = ort.SessionOptions()
    # Its 8-bit products saturate on older x86 CPUs, unless its optimiser rewrites them.
    settings.graph_optimization_level = ort.GraphOptimizationLevel.ORT_ENABLE_EXTENDED
    settings.add_session_config_entry("session.x64quantprecision", "1")
    settings.log_severity_level = 3
    settings.add_session_config_entry(
        "session.model_external_initializers_file_folder_path", str(path.parent)
    )
    # A message that follows another merges into it. This is graph { output { name } ... }.
    outputs = _field(7, b"".join(_field(12, _field(1, name.encode())) for name in names))
    session = ort.InferenceSession(path.read_bytes() + outputs, settings, ["CPUExecutionProvider"])
    return list(session.run(list(names), dict(inputs)))


def run_tflite(
    path: Path, inputs: Sequence[Array], indices: Sequence[int], signature: str
) -> list[Array]:
    litert = _need("ai_edge_litert.interpreter", "ai-edge-litert")
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*intended for debugging")
        interpreter = litert.Interpreter(
            model_path=str(path), experimental_preserve_all_tensors=True
        )
    keys = list(interpreter.get_signature_list())
    if len(keys) > 1 and interpreter.get_signature_runner(signature)._subgraph_index != 0:
        raise Error(f"of the signatures {keys}, verify runs only that of the first subgraph")
    ports = [port["index"] for port in interpreter.get_input_details()]
    for port, array in zip(ports, inputs, strict=True):
        interpreter.resize_tensor_input(port, array.shape)
    interpreter.allocate_tensors()
    for port, array in zip(ports, inputs, strict=True):
        interpreter.set_tensor(port, array)
    interpreter.invoke()
    return [interpreter.get_tensor(index) for index in indices]
