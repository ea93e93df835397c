"""Compiles TFLite and ONNX models, and runs them on NumPy arrays.

>>> model = nn_mlir.compile("model.onnx")
>>> outputs = model.run(image)
"""

from importlib.metadata import version

from ._compile import CompileError, compile
from ._model import FallbackWarning, Model, Report, Step, StepReport, load
from ._options import RunOptions
from ._runtime import ArgumentError, Error
from ._tensors import TensorInfo

__version__ = version("nn-mlir")

__all__ = [
    "ArgumentError",
    "CompileError",
    "Error",
    "FallbackWarning",
    "Model",
    "Report",
    "RunOptions",
    "Step",
    "StepReport",
    "TensorInfo",
    "compile",
    "load",
]
