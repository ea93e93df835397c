"""The part of ONNX Runtime's interface that most scripts use: `import nn_mlir as ort`."""

import enum
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ._compile import compile
from ._options import StrPath
from ._runtime import ArgumentError
from ._tensors import Array, TensorInfo

_CPU = "CPUExecutionProvider"
_GPUS = {"CUDAExecutionProvider", "TensorrtExecutionProvider", "ROCMExecutionProvider"}
_ONNX_TYPES = {"float32": "float", "float64": "double"}


class GraphOptimizationLevel(enum.IntEnum):
    ORT_DISABLE_ALL = 0
    ORT_ENABLE_BASIC = 1
    ORT_ENABLE_EXTENDED = 2
    ORT_ENABLE_ALL = 99


class ExecutionMode(enum.IntEnum):
    ORT_SEQUENTIAL = 0
    ORT_PARALLEL = 1


@dataclass
class SessionOptions:
    """Other attributes may be set too. They tune ONNX Runtime's insides, and have no effect."""

    intra_op_num_threads: int = 0


@dataclass(frozen=True)
class NodeArg:
    name: str
    type: str
    shape: list[int | str | None]


def _describe(port: TensorInfo) -> NodeArg:
    return NodeArg(
        port.name,
        f"tensor({_ONNX_TYPES.get(port.dtype.name, port.dtype.name)})",
        [
            (name or None) if size is None else size
            for size, name in zip(port.shape, port.dim_names, strict=True)
        ],
    )


def get_available_providers() -> list[str]:
    return [_CPU]


class InferenceSession:
    """A GPU's provider stands for `devices="auto"`. Further keywords are those of `compile`."""

    def __init__(
        self,
        path_or_bytes: StrPath | bytes,
        sess_options: SessionOptions | None = None,
        providers: Sequence[str | tuple[str, Any]] | None = None,
        provider_options: Any = None,
        **options: Any,
    ) -> None:
        names = [each if isinstance(each, str) else each[0] for each in providers or ()]
        self._providers = [*(name for name in names if name in _GPUS), _CPU]
        if len(self._providers) > 1:
            options.setdefault("devices", "auto")
        options.setdefault("threads", (sess_options or SessionOptions()).intra_op_num_threads)
        with tempfile.TemporaryDirectory() as folder:
            if isinstance(path_or_bytes, bytes):
                (path := Path(folder, "model.onnx")).write_bytes(path_or_bytes)
                path_or_bytes = path
            self.model = compile(path_or_bytes, **options)
        self._indices = {port.name: index for index, port in enumerate(self.model.outputs)}

    def get_inputs(self) -> list[NodeArg]:
        return [_describe(port) for port in self.model.inputs]

    def get_outputs(self) -> list[NodeArg]:
        return [_describe(port) for port in self.model.outputs]

    def get_providers(self) -> list[str]:
        return list(self._providers)

    def run(
        self,
        output_names: Sequence[str] | None,
        input_feed: Mapping[str, Any],
        run_options: None = None,
    ) -> list[Array]:
        for name in output_names or ():
            if name not in self._indices:
                raise ArgumentError(
                    f"there is no output {name!r}; the model has {[*self._indices]}"
                )
        outputs = self.model.run(**input_feed)
        return [outputs[self._indices[name]] for name in output_names] if output_names else outputs
