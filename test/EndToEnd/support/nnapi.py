"""A client of libneuralnetworks.so, through its C ABI.

A model is described as Android's conformance cases describe it: a graph is a dict of `operands`,
`operations`, `inputs` and `outputs`.
"""

import ctypes
import os
import re
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np

from support import REPOSITORY, Array, tools

Json = dict[str, Any]

LIBRARY = tools.BUILD / "lib/libneuralnetworks.so"
HEADER = REPOSITORY / "include/nn/NNAPI/NeuralNetworks.h"
CODES = {
    name: int(value)
    for name, value in re.findall(r"ANEURALNETWORKS_(\w+) = (\d+)", HEADER.read_text())
}
RESULTS = list(CODES)[: CODES["DEAD_OBJECT"] + 1]
COUNTERS = ["compiled", "cache hits", "computations", "operations"]
# By OperandCode.
DTYPES = ["f4", "i4", "u4", "f4", "i4", "u1", "u1", "i2", "f2", "u1", "f2", "i1", "u2", "i1", "i1"]


class CallError(RuntimeError):
    def __init__(self, function: str, result: str) -> None:
        super().__init__(f"{function} gave {result}")
        self.result = result


class OperandType(ctypes.Structure):
    _fields_ = (
        ("type", ctypes.c_int32),
        ("rank", ctypes.c_uint32),
        ("dimensions", ctypes.POINTER(ctypes.c_uint32)),
        ("scale", ctypes.c_float),
        ("zero_point", ctypes.c_int32),
    )


class ChannelScales(ctypes.Structure):
    _fields_ = (
        ("axis", ctypes.c_uint32),
        ("count", ctypes.c_uint32),
        ("scales", ctypes.POINTER(ctypes.c_float)),
    )


class StepReport(ctypes.Structure):
    """The leading fields of nn_step_report."""

    _fields_ = (
        ("struct_size", ctypes.c_uint32),
        ("ops", ctypes.c_void_p),
        ("device", ctypes.c_char_p),
        ("ran_on", ctypes.c_char_p),
    )


def words(values: Sequence[int]) -> ctypes.Array[ctypes.c_uint32]:
    return (ctypes.c_uint32 * len(values))(*values)


def to_code(name: str | int) -> int:
    return name if isinstance(name, int) else CODES[name.replace("SUBGRAPH", "MODEL")]


def operand_type(operand: Json) -> OperandType:
    sizes = operand["dimensions"]
    scale, zero_point = operand.get("scale", 0), operand.get("zero_point", 0)
    return OperandType(to_code(operand["type"]), len(sizes), words(sizes), scale, zero_point)


def channel_scales(axis: int, scales: Sequence[float]) -> ChannelScales:
    return ChannelScales(axis, len(scales), (ctypes.c_float * len(scales))(*scales))


def values_of(operand: Json) -> Array:
    """The operand's `data`, flat."""
    dtype = np.dtype(DTYPES[to_code(operand["type"])])
    # float16 is rounded by way of float32.
    return np.array(operand["data"], np.float32 if dtype.kind == "f" else dtype).astype(dtype)


class Handle(ctypes.c_void_p):
    """Frees its object when it goes."""

    library: "Library"
    group: str
    # What the object refers to, and has not copied.
    kept: list[Array]

    def free(self) -> None:
        if self.value:
            self.library.result(f"{self.group}_free", self)
            self.value = None

    def __del__(self) -> None:
        self.free()

    def call(self, name: str, *arguments: object) -> None:
        self.library.call(f"{self.group}_{name}", self, *arguments)

    def result(self, name: str, *arguments: object) -> str:
        return self.library.result(f"{self.group}_{name}", self, *arguments)


def to_argument(value: object) -> object:
    if isinstance(value, np.ndarray):
        return ctypes.c_void_p(value.ctypes.data)
    if isinstance(value, ctypes.Structure):
        return ctypes.byref(value)
    if isinstance(value, float):
        return ctypes.c_float(value)
    # Integers of every width travel in 64 bits.
    return ctypes.c_int64(value) if isinstance(value, int) else value


class Library:
    def __init__(self, path: Path = LIBRARY) -> None:
        self.api = ctypes.CDLL(str(path))
        self.api.nn_nnapi_count.restype = ctypes.c_uint64

    @classmethod
    def installed_in(cls, prefix: Path, **environment: str) -> "Library":
        """A library looks for its devices once, so this loads a copy."""
        (prefix / "lib").mkdir(parents=True)
        (prefix / "bin").symlink_to(tools.BUILD / "bin")
        library = cls(Path(shutil.copy(LIBRARY, prefix / "lib")))
        with mock.patch.dict(os.environ, environment):
            library.devices()
        return library

    @classmethod
    def for_devices(cls, device_file: Path) -> "Library":
        return cls.installed_in(device_file.parent, NN_DEVICES=str(device_file))

    def result(self, name: str, *arguments: object) -> str:
        """`name` may go without its ANeuralNetworks."""
        whole = name if name.startswith(("nn_", "SL_")) else f"ANeuralNetworks{name}"
        code = getattr(self.api, whole)(*map(to_argument, arguments))
        return "NO_ERROR" if name.endswith("_free") else str(RESULTS[code])

    def call(self, name: str, *arguments: object) -> None:
        if (result := self.result(name, *arguments)) != "NO_ERROR":
            raise CallError(name, result)

    def create(self, name: str, *arguments: object, group: str | None = None) -> Handle:
        handle = Handle()
        handle.library, handle.group = self, group or name.split("_")[0]
        self.call(name, *arguments, ctypes.byref(handle))
        return handle

    def count(self, counter: str) -> int:
        return int(self.api.nn_nnapi_count(COUNTERS.index(counter)))

    @contextmanager
    def counting(self, counter: str, expected: int) -> Iterator[None]:
        before = self.count(counter)
        yield
        if (added := self.count(counter) - before) != expected:
            raise AssertionError(f"'{counter}' rose by {added}, not {expected}")

    def devices(self) -> dict[str, ctypes.c_void_p]:
        count, name, found = ctypes.c_uint32(), ctypes.c_char_p(), {}
        self.call("_getDeviceCount", ctypes.byref(count))
        for index in range(count.value):
            device = ctypes.c_void_p()
            self.call("_getDevice", index, ctypes.byref(device))
            self.call("Device_getName", device, ctypes.byref(name))
            found[(name.value or b"").decode()] = device
        return found

    def device_list(self, *names: str) -> tuple[ctypes.Array[ctypes.c_void_p], int]:
        devices = self.devices()
        return (ctypes.c_void_p * len(names))(*[devices[name] for name in names]), len(names)

    def model(self, graph: Json, referenced: Sequence[Json] = (), finish: bool = True) -> Handle:
        model = self.create("Model_create")
        constants = model.kept = []
        for index, operand in enumerate(graph["operands"]):
            model.call("addOperand", operand_type(operand))
            if channels := operand.get("channel_quant"):
                scales = channel_scales(channels["channel_dim"], channels["scales"])
                model.call("setOperandSymmPerChannelQuantParams", index, scales)
            if operand["lifetime"].startswith("CONSTANT"):
                constants.append(values_of(operand))
                model.call("setOperandValue", index, constants[-1], constants[-1].nbytes)
            elif operand["lifetime"] == "NO_VALUE":
                model.call("setOperandValue", index, None, 0)
            elif operand["lifetime"] == "SUBGRAPH":
                inner = self.model(referenced[operand["data"][0]], referenced)
                model.call("setOperandValueFromModel", index, inner)
        for each in graph["operations"]:
            model.call("addOperation", to_code(each["type"]), *both_lists(each))
        model.call("identifyInputsAndOutputs", *both_lists(graph))
        if finish:
            model.call("finish")
        return model

    def compilation(
        self, model: Handle, *devices: str, cache: Path | None = None, finish: bool = True
    ) -> Handle:
        if devices:
            chosen = self.device_list(*devices)
            compilation = self.create("Compilation_createForDevices", model, *chosen)
        else:
            compilation = self.create("Compilation_create", model)
        if cache:
            compilation.call("setCaching", bytes(cache), bytes(32))
        if finish:
            compilation.call("finish")
        return compilation


def both_lists(holder: Json) -> list[object]:
    inputs, outputs = holder["inputs"], holder["outputs"]
    return [len(inputs), words(inputs), len(outputs), words(outputs)]


def bind(execution: Handle, inputs: Sequence[Array | None], outputs: Sequence[Array]) -> Handle:
    """None is an omitted input. The caller keeps the arrays."""
    for setter, arrays in ("setInput", inputs), ("setOutput", outputs):
        for index, array in enumerate(arrays):
            execution.call(setter, index, None, array, 0 if array is None else array.nbytes)
    return execution


def output_shape(execution: Handle, index: int) -> list[int]:
    """Also of an output whose buffer was too short."""
    rank = ctypes.c_uint32()
    result = execution.result("getOutputOperandRank", index, ctypes.byref(rank))
    if result not in ("NO_ERROR", "OUTPUT_INSUFFICIENT_SIZE"):
        raise CallError("getOutputOperandRank", result)
    sizes = words([0] * rank.value)
    if rank.value:
        execution.result("getOutputOperandDimensions", index, sizes)
    return list(sizes)


def report_of(execution: Handle) -> list[int]:
    execution.library.call("nn_nnapi_report", execution, report := words([12, 0, 0]))
    return list(report)


def fallback_of(execution: Handle) -> int:
    """The highest nn_fallback of its last run."""
    return report_of(execution)[1]


def steps_of(execution: Handle) -> list[tuple[str, str]]:
    """Each step's planned device, and where it ran."""
    steps, step = [], StepReport(ctypes.sizeof(StepReport))
    for index in range(report_of(execution)[2]):
        execution.library.call("nn_nnapi_report_step", execution, index, step)
        steps.append((step.device.decode(), step.ran_on.decode()))
    return steps
