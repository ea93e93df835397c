"""Drives a compiled model through the C API, for tests that need several runs of one execution."""

import ctypes
import mmap
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from support import REPOSITORY, Array, tools

HEADER = REPOSITORY / "include/nn/Runtime/runtime.h"
FAULTS = {
    name.lower(): int(code)
    for name, code in re.findall(r"NN_FAULT_(\w+) = (\d+)", HEADER.read_text())
}
MODE_NO_FALLBACK = 2
INVALID_ARGUMENT, OUTPUT_TOO_SMALL, DEADLINE_MISSED = 1, 4, 10
RUNGS = ["none", "step", "model"]


class CallError(RuntimeError):
    def __init__(self, status: int, text: str) -> None:
        super().__init__(text)
        self.status = status


class TensorInfo(ctypes.Structure):
    """The leading fields of nn_tensor_info."""

    _fields_ = (
        ("struct_size", ctypes.c_uint32),
        ("dtype", ctypes.c_uint32),
        ("rank", ctypes.c_uint32),
        ("dims", ctypes.POINTER(ctypes.c_int64)),
    )


def before_guard_page(array: Array) -> Array:
    """A copy whose last byte is the last that can be touched."""
    size = -(-array.nbytes // mmap.PAGESIZE) * mmap.PAGESIZE
    pages = np.frombuffer(mmap.mmap(-1, size + 2 * mmap.PAGESIZE), np.uint8)
    end = mmap.PAGESIZE + size
    for guard in 0, end:
        address = ctypes.c_void_p(pages.ctypes.data + guard)
        if ctypes.CDLL(None).mprotect(address, ctypes.c_size_t(mmap.PAGESIZE), 0):
            raise OSError("cannot make a guard page")
    copy = pages[end - array.nbytes : end].view(array.dtype).reshape(array.shape)
    copy[...] = array
    return copy


class Runtime:
    """The runtime, linked into a shared library in `folder`.

    With `guard_pages`, the process dies if a model touches memory past one of its buffers.
    """

    def __init__(self, folder: Path, guard_pages: bool = False) -> None:
        self.guard_pages = guard_pages
        self.path = path = folder / ("guarded.so" if guard_pages else "runtime.so")
        whole = ["-Wl,--whole-archive", tools.BUILD / "lib/libnnrt.a", "-Wl,--no-whole-archive"]
        hooks = [Path(__file__).with_name("allocator.c"), f"-DGUARD_PAGES={guard_pages:d}"]
        flags = ["-shared", "-fPIC", "-Wl,-Bsymbolic"]
        tools.command("cc", *flags, *map(str, hooks + whole), "-lstdc++", "-lm", "-o", path)
        self.api = ctypes.CDLL(str(path))
        self.api.nn_last_error.restype = ctypes.c_char_p
        self.api.nn_dtype_name.restype = ctypes.c_char_p
        self.api.nn_library_model.restype = ctypes.c_void_p

    def call(self, name: str, *arguments: object) -> None:
        if status := getattr(self.api, name)(*arguments):
            raise CallError(status, self.api.nn_last_error().decode())

    def allocations(self) -> int:
        """How many buffers the runtime has allocated so far."""
        return ctypes.c_long.in_dll(self.api, "allocation_count").value

    def create(self, name: str, *arguments: object) -> ctypes.c_void_p:
        handle = ctypes.c_void_p()
        self.call(name, *arguments, ctypes.byref(handle))
        return handle


class Execution:
    """One execution, which may run at many shapes."""

    def __init__(
        self,
        runtime: Runtime,
        model: Path,
        fallback: bool = True,
        checks: bool = True,
        deadlines: bool = True,
    ) -> None:
        self.runtime = runtime
        library = runtime.create("nn_library_open", bytes(model))
        loaded = ctypes.c_void_p(runtime.api.nn_library_model(library))
        counts = (ctypes.c_uint32 * 3)(12)
        runtime.call("nn_model_describe", loaded, counts)
        self.output_count = int(counts[2])
        self.declared = self._outputs_of("nn_model_describe_output", loaded)
        compilation = runtime.create("nn_compilation_create", loaded)
        runtime.call("nn_compilation_set_threads", compilation, 1)
        if not fallback:
            runtime.call("nn_compilation_set_mode", compilation, MODE_NO_FALLBACK)
        if not checks:
            runtime.call("nn_compilation_disable_result_checks", compilation)
        if not deadlines:
            runtime.call("nn_compilation_set_step_timeout", compilation, ctypes.c_uint64(0))
        runtime.call("nn_compilation_finish", compilation)
        self.handle = runtime.create("nn_execution_create", compilation)
        runtime.call("nn_compilation_await_devices", compilation)
        runtime.api.nn_compilation_free(compilation)
        runtime.api.nn_library_close(library)

    def __del__(self) -> None:
        self.runtime.api.nn_execution_free(getattr(self, "handle", None))

    def run(self, inputs: Sequence[Array], fault: tuple[str, int] | None = None) -> list[Array]:
        """`fault` is a kind and a step, for this run only.

        Dynamic outputs start with no buffer, so a first attempt learns their sizes.
        """
        self._call("clear_faults")
        if fault:
            self._call("inject_fault", FAULTS[fault[0]], fault[1])
        inputs = self._bind("set_input", [np.asarray(each, order="C") for each in inputs])
        for index, array in enumerate(inputs):
            self._call("set_input_shape", index, array.ctypes.shape_as(ctypes.c_int64), array.ndim)
        outputs = self._bind("set_output", [each.copy() for each in self.declared])
        try:
            self._call("run")
        except CallError as error:
            if error.status != OUTPUT_TOO_SMALL:
                raise
            outputs = self._bind("set_output", self._last_outputs())
            self._call("run")
        found = self._last_outputs()
        return [each.reshape(like.shape) for each, like in zip(outputs, found, strict=True)]

    def run_again(self) -> None:
        """On the last run's inputs and outputs, which the caller must have kept."""
        self._call("run")

    def set_loop_timeout(self, seconds: float) -> None:
        self._call("set_loop_timeout", ctypes.c_uint64(round(seconds * 1e9)))

    def rung(self) -> str:
        """The highest that the last run used."""
        report = (ctypes.c_uint32 * 3)(12)
        self._call("report", report)
        return RUNGS[int(report[1])]

    def reset_state(self) -> None:
        self._call("reset_state")

    def _bind(self, setter: str, arrays: list[Array]) -> list[Array]:
        if self.runtime.guard_pages:
            arrays = [before_guard_page(each) for each in arrays]
        for index, array in enumerate(arrays):
            address = ctypes.c_void_p(array.ctypes.data)
            self._call(setter, index, address, ctypes.c_size_t(array.nbytes))
        return arrays

    def _last_outputs(self) -> list[Array]:
        return self._outputs_of("nn_execution_describe_output", self.handle)

    def _outputs_of(self, query: str, handle: ctypes.c_void_p) -> list[Array]:
        """Uninitialised arrays, with 0 for a size that is not known."""
        arrays = []
        for index in range(self.output_count):
            info = TensorInfo(ctypes.sizeof(TensorInfo))
            self.runtime.call(query, handle, index, ctypes.byref(info))
            shape = [max(info.dims[axis], 0) for axis in range(info.rank)]
            arrays.append(np.empty(shape, self.runtime.api.nn_dtype_name(info.dtype).decode()))
        return arrays

    def _call(self, name: str, *arguments: object) -> None:
        self.runtime.call(f"nn_execution_{name}", self.handle, *arguments)
