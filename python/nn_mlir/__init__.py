"""Compiles PyTorch, ONNX and TFLite models, and runs them.

>>> model = nn_mlir.compile("model.onnx")
>>> outputs = model.run(image)
"""

from importlib.metadata import version

from ._compile import compile
from ._compiler import CompileError
from ._model import FallbackWarning, Model, Report, Step, StepReport, load
from ._options import RunOptions
from ._runtime import ArgumentError, Error
from ._session import (
    ExecutionMode,
    GraphOptimizationLevel,
    InferenceSession,
    NodeArg,
    SessionOptions,
    get_available_providers,
)
from ._tensors import TensorInfo
from ._verify import NodeError, Verification, verify

__version__ = version("nn-mlir")

__all__ = [
    "ArgumentError",
    "CompileError",
    "Error",
    "ExecutionMode",
    "FallbackWarning",
    "GraphOptimizationLevel",
    "InferenceSession",
    "Model",
    "NodeArg",
    "NodeError",
    "Report",
    "RunOptions",
    "SessionOptions",
    "Step",
    "StepReport",
    "TensorInfo",
    "Verification",
    "compile",
    "get_available_providers",
    "load",
    "verify",
]
