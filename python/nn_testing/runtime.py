"""Drives a compiled model through the C API, for tests that need several runs of one execution."""

import ctypes
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from nn_testing import Array, tools

FAULTS = {"launch": 2, "error": 3, "lost": 4}
MODE_NO_FALLBACK = 2
RUNGS = ["none", "step", "model"]


class Runtime:
    """The runtime, linked into a shared library in `folder`."""

    def __init__(self, folder: Path) -> None:
        path, archive = folder / "runtime.so", tools.BUILD / "lib/libnnrt.a"
        whole = ["-Wl,--whole-archive", archive, "-Wl,--no-whole-archive"]
        tools.command("cc", "-shared", *map(str, whole), "-lstdc++", "-lm", "-o", path)
        self.api = ctypes.CDLL(str(path))
        self.api.nn_last_error.restype = ctypes.c_char_p
        self.api.nn_library_model.restype = ctypes.c_void_p

    def call(self, name: str, *arguments: object) -> None:
        if getattr(self.api, name)(*arguments):
            raise RuntimeError(self.api.nn_last_error().decode())

    def create(self, name: str, *arguments: object) -> ctypes.c_void_p:
        handle = ctypes.c_void_p()
        self.call(name, *arguments, ctypes.byref(handle))
        return handle


class Execution:
    """`like` has the types and shapes of the model's outputs."""

    def __init__(
        self, runtime: Runtime, model: Path, like: Sequence[Array], fallback: bool = True
    ) -> None:
        self.runtime, self.like = runtime, like
        library = runtime.create("nn_library_open", bytes(model))
        loaded = ctypes.c_void_p(runtime.api.nn_library_model(library))
        compilation = runtime.create("nn_compilation_create", loaded)
        runtime.call("nn_compilation_set_threads", compilation, 1)
        if not fallback:
            runtime.call("nn_compilation_set_mode", compilation, MODE_NO_FALLBACK)
        runtime.call("nn_compilation_finish", compilation)
        self.handle = runtime.create("nn_execution_create", compilation)
        runtime.api.nn_compilation_free(compilation)
        runtime.api.nn_library_close(library)

    def __del__(self) -> None:
        self.runtime.api.nn_execution_free(getattr(self, "handle", None))

    def run(self, inputs: Sequence[Array], fault: tuple[str, int] | None = None) -> list[Array]:
        """`fault` is a kind and a step, for this run only."""
        outputs = [np.empty(each.shape, each.dtype) for each in self.like]
        self._call("clear_faults")
        if fault:
            self._call("inject_fault", FAULTS[fault[0]], fault[1])
        inputs = [np.ascontiguousarray(each) for each in inputs]
        for setter, arrays in ("set_input", inputs), ("set_output", outputs):
            for index, array in enumerate(arrays):
                address = ctypes.c_void_p(array.ctypes.data)
                self._call(setter, index, address, ctypes.c_size_t(array.nbytes))
        self._call("run")
        return outputs

    def rung(self) -> str:
        """The highest that the last run used."""
        report = (ctypes.c_uint32 * 3)(12)
        self._call("report", report)
        return RUNGS[int(report[1])]

    def reset_state(self) -> None:
        self._call("reset_state")

    def _call(self, name: str, *arguments: object) -> None:
        self.runtime.call(f"nn_execution_{name}", self.handle, *arguments)
