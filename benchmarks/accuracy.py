"""Holds nn-mlir and ONNX Runtime against float64, on two models where they differ."""

import math
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from huggingface_hub import hf_hub_download
from onnx import TensorProto, helper, numpy_helper
from onnx.reference import ReferenceEvaluator
from onnx.reference.op_run import OpRun

from support import Array, goldens, minilm, ort, tools


# The evaluator's own forms of these go through float32, or are slow.
class DynamicQuantizeLinear(OpRun):
    def _run(self, x: Array) -> Any:
        scale = (max(x.max(), 0) - min(x.min(), 0)) / 255
        zero = np.rint(-min(x.min(), 0) / scale)
        return np.clip(np.rint(x / scale) + zero, 0, 255), np.array(scale), np.array(zero)


class DequantizeLinear(OpRun):
    def _run(self, x: Array, scale: Array, zero: Array, **_: Any) -> Any:
        return ((x.astype(np.float64) - zero) * scale,)


class MatMulInteger(OpRun):
    def _run(self, x: Array, w: Array, x_zero: Array, w_zero: Array) -> Any:
        return ((x - x_zero) @ (w.astype(np.float64) - w_zero),)


class Erf(OpRun):
    def _run(self, x: Array) -> Any:
        return (np.vectorize(math.erf)(x),)


def evaluator_in_float64(path: Path) -> ReferenceEvaluator:
    model = onnx.load(path)
    attributes = [(node, each) for node in model.graph.node for each in node.attribute]
    for tensor in [
        *model.graph.initializer,
        *(each.t for _, each in attributes if each.HasField("t")),
    ]:
        if tensor.data_type == TensorProto.FLOAT:
            values = numpy_helper.to_array(tensor).astype(np.float64)
            tensor.CopyFrom(numpy_helper.from_array(values, tensor.name))
    for node, each in attributes:
        if (node.op_type, each.i) == ("Cast", TensorProto.FLOAT):
            each.i = TensorProto.DOUBLE
    return ReferenceEvaluator(
        model, new_ops=[DynamicQuantizeLinear, DequantizeLinear, MatMulInteger, Erf]
    )


def distance(found: Array, wanted: Array) -> float:
    return float(np.linalg.norm(found - wanted) / np.linalg.norm(wanted))


def quantized_minilm(folder: Path) -> None:
    path = minilm.download("model_quantized.onnx")
    library = tools.compile_model(path, folder / "minilm.so")
    exact, unquantized = evaluator_in_float64(path), ort.Session(minilm.download())
    plain, optimised = ort.Session(path), ort.Session(path, optimised=True)
    rows = []
    for tokens in range(8, 129, 4):
        inputs = minilm.make_inputs(1, tokens)
        truths = [
            *exact.run(None, dict(zip(plain.names, inputs, strict=True))),
            *unquantized.run(inputs),
        ]
        results = [
            *tools.run_model(library, inputs).outputs,
            *optimised.run(inputs),
            *plain.run(inputs),
        ]
        rows.append([[distance(result, truth) for truth in truths] for result in results])
    print("| Quantised MiniLM | From itself in float64 | From the float model |\n|---|--:|--:|")
    names = ["nn-mlir", "ONNX Runtime", "ONNX Runtime, not optimised"]
    for name, (first, second) in zip(names, np.mean(rows, 0), strict=True):
        print(f"| {name} | {first:.2%} | {second:.2%} |")


def with_float64_stft(path: Path, folder: Path) -> Path:
    model = onnx.load(path)
    nodes = model.graph.node
    index, stft = next((index, node) for index, node in enumerate(nodes) if node.op_type == "STFT")
    nodes.insert(index + 1, helper.make_node("Cast", ["wide"], stft.output, to=TensorProto.FLOAT))
    stft.output[0] = "wide"
    for operand in 0, 2:
        name = f"wide{operand}"
        nodes.insert(
            index, helper.make_node("Cast", [stft.input[operand]], [name], to=TensorProto.DOUBLE)
        )
        stft.input[operand] = name
    onnx.save(model, changed := folder / "kokoro.onnx")
    return changed


def kokoro(folder: Path) -> None:
    path = Path(hf_hub_download("onnx-community/Kokoro-82M-v1.0-ONNX", "onnx/model.onnx"))
    case = goldens.MANIFEST.parent.parent / "cases/kokoro_nan"
    inputs = [np.load(case / f"input_{index}.npy") for index in range(3)]
    (exact,) = ort.Session(with_float64_stft(path, folder)).run(inputs)
    print("\n| Kokoro | Correlation with ONNX Runtime, its STFT in float64 |\n|---|--:|")
    for name, (sound,) in [
        ("nn-mlir", tools.run_model(path, inputs).outputs),
        ("ONNX Runtime", ort.Session(path).run(inputs)),
    ]:
        print(f"| {name} | {np.corrcoef(sound.ravel(), exact.ravel())[0, 1]:.3f} |")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        quantized_minilm(Path(scratch))
        kokoro(Path(scratch))
