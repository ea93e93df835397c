"""A language model in each runtime, behind one interface. Each computes only the last logits."""

from pathlib import Path
from typing import Protocol

import numpy as np
import onnx
import onnxruntime

import nn_mlir
from support import Array, ort

MAX_LENGTH = 2560
STATE = {"past_key_values.*": "present.*"}


class Side(Protocol):
    def feed(self, tokens: list[int], past: int) -> Array:
        """The logits after `tokens`, which follow the first `past` of those that it has."""


def make_feed(names: list[str], tokens: list[int], past: int) -> dict[str, Array]:
    end = past + len(tokens)
    inputs = {
        "input_ids": np.array([tokens]),
        "attention_mask": np.ones([1, end], np.int64),
        "position_ids": np.arange(past, end)[None],
    }
    return {name: inputs[name] for name in names if name in inputs}


class Ours:
    def __init__(self, library: Path, threads: int) -> None:
        self.model = nn_mlir.load(library, threads=threads)
        self.names = [port.name for port in self.model.inputs]

    def feed(self, tokens: list[int], past: int) -> Array:
        self.model.truncate_state(past)
        return np.ravel(self.model.run(**make_feed(self.names, tokens, past))[0][0, -1])


def keep_last_position(source: Path, target: Path) -> Path:
    """Slices the input of the product that makes the logits."""
    model = onnx.load(source)
    nodes = list(model.graph.node)
    (head,) = (node for node in nodes if "logits" in node.output)
    bounds = {"last.start": -1, "last.end": MAX_LENGTH, "last.axis": 1}
    for name, value in bounds.items():
        model.graph.initializer.append(onnx.numpy_helper.from_array(np.array([value]), name))
    cut = onnx.helper.make_node("Slice", [head.input[0], *bounds], ["last"])
    head.input[0] = "last"
    model.graph.node.insert(nodes.index(head), cut)
    model.graph.output[0].type.tensor_type.shape.dim[1].dim_value = 1
    onnx.save(model, target)
    return target


class OnnxRuntime:
    """With one buffer for each cache, bound as both its past and its present."""

    def __init__(self, path: Path, threads: int) -> None:
        self.session = ort.Session(path, optimised=True, threads=threads).session
        self.binding = self.session.io_binding()
        self.names = [port.name for port in self.session.get_inputs()]
        self.binding.bind_output("logits")
        self.caches = []
        for port in self.session.get_inputs():
            if port.name.startswith("past_key_values"):
                zeros = np.zeros([1, port.shape[1], MAX_LENGTH, port.shape[3]], np.float32)
                self.caches.append(cache := onnxruntime.OrtValue.ortvalue_from_numpy(zeros))
                self.binding.bind_ortvalue_input(port.name, cache)
                self.binding.bind_ortvalue_output(
                    port.name.replace("past_key_values", "present"), cache
                )

    def feed(self, tokens: list[int], past: int) -> Array:
        feed = make_feed(self.names, tokens, past)
        for name, array in feed.items():
            self.binding.bind_cpu_input(name, array)
        self.session.run_with_iobinding(self.binding)
        return np.array(self.binding.get_outputs()[0].numpy()).ravel()


class LlamaCpp:
    def __init__(self, path: Path, threads: int, has_flash_attention: bool) -> None:
        import llama_cpp

        self.get_logits = llama_cpp.llama_get_logits_ith
        self.model = llama_cpp.Llama(
            str(path),
            n_ctx=MAX_LENGTH,
            n_threads=threads,
            n_threads_batch=threads,
            flash_attn=has_flash_attention,
            verbose=False,
        )

    def feed(self, tokens: list[int], past: int) -> Array:
        self.model.n_tokens = past
        self.model.eval(tokens)
        return np.ctypeslib.as_array(
            self.get_logits(self.model.ctx, -1), [self.model.n_vocab()]
        ).copy()
