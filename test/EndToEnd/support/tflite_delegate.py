"""TFLite's own C library, with its NNAPI delegate on.

It opens libneuralnetworks.so by name, so it needs a process with `environment()`.
"""

import ctypes
import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from support import REPOSITORY, Array, nnapi, tools

LIBRARY = tools.BUILD / "tflite/libtensorflowlite_c.so"


def environment() -> dict[str, str]:
    paths = {"LD_LIBRARY_PATH": nnapi.LIBRARY.parent, "PYTHONPATH": REPOSITORY / "test/EndToEnd"}
    return {**os.environ, **{name: str(path) for name, path in paths.items()}}


class Interpreter:
    def __init__(self, model: Path) -> None:
        self.api = ctypes.CDLL(str(LIBRARY))
        options = self._get("InterpreterOptionsCreate")
        self.api.TfLiteInterpreterOptionsSetUseNNAPI(options, True)
        self.handle = self._get(
            "InterpreterCreate", self._get("ModelCreateFromFile", bytes(model)), options
        )
        self._call("InterpreterAllocateTensors", self.handle)

    def run(self, inputs: Sequence[Array], like: Sequence[Array]) -> list[Array]:
        """`like` gives the outputs' types and shapes."""
        outputs = [np.empty_like(each) for each in like]
        self._copy("Input", "From", [np.ascontiguousarray(each) for each in inputs])
        self._call("InterpreterInvoke", self.handle)
        self._copy("Output", "To", outputs)
        return outputs

    def close(self) -> None:
        self.api.TfLiteInterpreterDelete(self.handle)

    def _copy(self, side: str, direction: str, arrays: Sequence[Array]) -> None:
        for index, array in enumerate(arrays):
            tensor = self._get(f"InterpreterGet{side}Tensor", self.handle, index)
            self._call(f"TensorCopy{direction}Buffer", tensor, array, array.nbytes)

    def _get(self, name: str, *arguments: object) -> ctypes.c_void_p:
        function = getattr(self.api, f"TfLite{name}")
        function.restype = ctypes.c_void_p
        if not (address := function(*arguments)):
            raise RuntimeError(f"TfLite{name} failed")
        return ctypes.c_void_p(address)

    def _call(self, name: str, *arguments: object) -> None:
        if getattr(self.api, f"TfLite{name}")(*map(nnapi.to_argument, arguments)):
            raise RuntimeError(f"TfLite{name} failed")
