"""What libneuralnetworks.so answers while a model is built."""

import ctypes
import mmap
import os
import re

import numpy as np
import pytest

from NNAPI.nnapi_client import adder, build, compile_graph, execute, floats, result_of, typed
from support import nnapi, tools
from support.nnapi import words
from support.nnapi_graphs import Graph

DECLARATIONS = re.findall(
    r"^(\w+)\s+(\w*ANeuralNetworks\w+)\(([^;]*)\);", nnapi.HEADER.read_text(), re.M
)


def test_it_exports_the_header_and_holds_no_llvm():
    exported = set(tools.command("nm", "-Dj", "--defined-only", nnapi.LIBRARY).split())
    hooks = {name for name in exported if name.startswith("nn_nnapi_")}
    assert exported - hooks == {name for _, name, _ in DECLARATIONS}
    assert len(DECLARATIONS) == 74
    assert not re.search("llvm|mlir::|libmlir", tools.command("nm", "-C", nnapi.LIBRARY), re.I)


def test_the_headers_are_plain_c():
    hooks = nnapi.HEADER.with_name("hooks.h")
    tools.command(
        "cc", "-std=c99", "-Wall", "-Werror", "-fsyntax-only", f"-I{hooks.parents[2]}", hooks
    )


def test_every_required_pointer_is_checked(library):
    """Each in turn is null, while the others are good."""
    model = build(library, adder())
    compilation = library.compilation(model, "nn-cpu")
    reader, writer = os.pipe()
    with open(os.memfd_create("memory"), "wb") as file, open(reader), open(writer, "w"):
        file.truncate(64)
        objects = {
            "Model": model,
            "Compilation": compilation,
            "Execution": library.create("Execution_create", compilation),
            "Burst": library.create("Burst_create", compilation),
            "Memory": library.create("Memory_createFromFd", 64, mmap.PROT_READ, file.fileno(), 0),
            "MemoryDesc": library.create("MemoryDesc_create"),
            "Event": library.create("Event_createFromSyncFenceFd", reader),
            "Device": library.devices()["nn-cpu"],
        }
    scratch = np.zeros(64, np.uint8)

    def make_argument(parameter):
        if handle := re.search(r"ANeuralNetworks(\w+) \*\w+$", parameter):
            return objects.get(handle[1], scratch)
        if "Device *const" in parameter:
            return library.device_list("nn-cpu")[0]
        return scratch if "*" in parameter else 1.0 if "float" in parameter else 1

    checked = 0
    for returns, whole_name, text in DECLARATIONS:
        name = whole_name.removeprefix("ANeuralNetworks")
        parameters = [" ".join(each.split()) for each in text.split(",")]
        for position, parameter in enumerate(parameters):
            if "*" not in parameter or (
                name.startswith("Execution") and "OperandType" in parameter
            ):
                continue
            arguments = [make_argument(each) for each in parameters]
            arguments[position] = None
            expected = "NO_ERROR" if returns == "void" else "UNEXPECTED_NULL"
            assert library.result(name, *arguments) == expected, (name, parameter)
            checked += 1
    assert checked == 125


BAD_TYPES = [
    ([], 16, {}),
    ([1], -1, {}),
    ([1], 7 << 16, {}),
    ([1], "INT32", {}),
    ([1], "TENSOR_FLOAT32", {"scale": 1}),
    ([1], "TENSOR_FLOAT32", {"zero_point": 1}),
    ([1], "TENSOR_INT32", {"scale": -1}),
    ([1], "TENSOR_QUANT8_ASYMM", {}),
    ([1], "TENSOR_QUANT8_ASYMM", {"scale": np.nan}),
    ([1], "TENSOR_QUANT8_ASYMM", {"scale": 1, "zero_point": 256}),
    ([1], "TENSOR_QUANT8_ASYMM_SIGNED", {"scale": 1, "zero_point": 128}),
    ([1], "TENSOR_QUANT16_SYMM", {"scale": 1, "zero_point": 1}),
    ([1], "TENSOR_QUANT16_ASYMM", {"scale": 1, "zero_point": -1}),
    ([1], "TENSOR_QUANT8_SYMM_PER_CHANNEL", {"scale": 1}),
    ([1 << 30], "TENSOR_FLOAT32", {}),
    ([1 << 31] * 4, "TENSOR_FLOAT32", {}),
]


@pytest.mark.parametrize(("sizes", "kind", "more"), BAD_TYPES)
def test_bad_operand_type(library, sizes, kind, more):
    model = library.create("Model_create")
    assert model.result("addOperand", typed(sizes, kind, **more)) == "BAD_DATA"


def test_bad_values(library):
    model, data = library.create("Model_create"), floats(1, 2)
    for each in (
        typed([2]),
        typed([0]),
        typed([], "MODEL"),
        typed([2], "TENSOR_QUANT8_SYMM_PER_CHANNEL"),
    ):
        model.call("addOperand", each)
    assert model.result("addOperand", nnapi.OperandType(3, 2, None)) == "BAD_DATA"
    for index, length in (-1, 8), (4, 8), (0, 4), (0, 1 << 32 | 8), (1, 8), (2, 8):
        assert model.result("setOperandValue", index, data, length) == "BAD_DATA"
    unfinished = build(library, adder(), finish=False)
    assert model.result("setOperandValueFromModel", 2, unfinished) == "BAD_STATE"
    assert model.result("setOperandValueFromModel", 0, build(library, adder())) == "BAD_DATA"
    assert model.result("setOperandExtensionData", 0, data, 8) == "BAD_DATA"
    for index, axis, scales in (0, 0, [1, 1]), (3, 1, [1, 1]), (3, 0, [1]), (3, 0, [1, 0]):
        scales = nnapi.channel_scales(axis, scales)
        assert model.result("setOperandSymmPerChannelQuantParams", index, scales) == "BAD_DATA"
    for name in "getExtensionOperandType", "getExtensionOperationType":
        assert model.result(name, b"org.example.absent", 0, words([0])) == "BAD_DATA"


def test_bad_inputs_and_outputs(library):
    model = library.create("Model_create")
    for _ in range(3):
        model.call("addOperand", typed([1]))
    model.call("setOperandValue", 2, floats(1), 4)
    for inputs, outputs in ([0], [3]), ([0], [0]), ([0, 0], [1]), ([2], [1]):
        lists = nnapi.both_lists({"inputs": inputs, "outputs": outputs})
        assert model.result("identifyInputsAndOutputs", *lists) == "BAD_DATA"
    # The failures have left no trace.
    model.call("identifyInputsAndOutputs", 1, words([0]), 1, words([1]))
    for kind, inputs in (106, [0]), (-1, [0]), (9 << 16, [0]), (nnapi.CODES["ABS"], [3]):
        assert model.result("addOperation", kind, 1, words(inputs), 1, words([1])) == "BAD_DATA"


@pytest.mark.parametrize("is_valid", [True, False])
def test_a_finished_model_cannot_change(library, is_valid):
    model = build(library, adder(), finish=False) if is_valid else library.create("Model_create")
    assert result_of(library.compilation, model) == "BAD_STATE"
    query = ("getSupportedOperationsForDevices", *library.device_list("nn-cpu"), words([0]))
    assert model.result(*query) == "BAD_STATE"
    assert model.result("finish") == ("NO_ERROR" if is_valid else "BAD_DATA")
    for call in [
        ("finish",),
        ("addOperand", typed([1])),
        ("setOperandValue", 1, floats(1), 4),
        ("addOperation", 0, 3, words([0, 1, 3]), 1, words([2])),
        ("identifyInputsAndOutputs", 1, words([0]), 1, words([2])),
        ("relaxComputationFloat32toFloat16", True),
    ]:
        assert model.result(*call) == "BAD_STATE"
    if not is_valid:
        assert result_of(library.compilation, model) == "BAD_STATE"


def cycle(g):
    first, second = g.tensor([1]), g.tensor([1])
    g.op("ADD", [g.input([1]), second, 0], first)
    g.op("ABS", [first], second)
    g.op("ABS", [first], g.output([1]))


def written_twice(g):
    x, y = g.input([1]), g.output([1])
    g.op("ABS", [x], y)
    g.op("NEG", [x], y)


def quantized(g, port, sizes, scale=1.0, zero_point=0):
    return getattr(g, port)(sizes, "uint8", scale=scale, zero_point=zero_point)


def convolution(g, bias_scale, **channels):
    x = quantized(g, "input", [1, 1, 1, 1], 0.5)
    kind = "TENSOR_QUANT8_SYMM_PER_CHANNEL"
    weights = (
        g.input([1, 1, 1, 1], kind, **channels) if channels else quantized(g, "input", [1] * 4)
    )
    bias = g.input([1], "int32", scale=bias_scale)
    g.op("CONV_2D", [x, weights, bias, 1, 1, 1, 0], quantized(g, "output", [1] * 4))


def unary(kind, scale, zero_point):
    return lambda g: g.op(
        kind, [quantized(g, "input", [1])], quantized(g, "output", [1], scale, zero_point)
    )


def branch(g, condition_sizes=(1,), sizes=(4,), kind="float32"):
    condition = g.input(condition_sizes, "bool")
    g.op("IF", [condition, adder(), adder(), g.input(sizes, kind)], g.output([4]))


INVALID_MODELS = {
    "is never written, or is in a cycle": cycle,
    "never written": lambda g: g.op("ABS", [g.tensor([1])], g.output([1])),
    "has a value already": written_twice,
    "writes operand 0": lambda g: (
        g.op("ABS", [x := g.input([1])], g.output([1])),
        g.op("ABS", [x], x),
    ),
    "no operation writes": lambda g: (g.output([1]), g.op("ABS", [g.input([1])], g.output([1]))),
    "is not optional": lambda g: g.op("ABS", [g.omitted()], g.output([1])),
    "at most rank 4": lambda g: g.op("RELU", [g.input([1] * 5)], g.output([1] * 5)),
    "must have rank 4": lambda g: g.op("SPACE_TO_DEPTH", [g.input([1]), 1], g.output([1])),
    "must have scale 1 and": unary("RELU", 2.0, 0),
    "must have scale 0.00390625": unary("LOGISTIC", 1.0, 0),
    "zero point 128": unary("TANH", 1 / 128, 0),
    "must exceed the product": lambda g: g.op(
        "MUL", [x := quantized(g, "input", [1]), x, 0], quantized(g, "output", [1])
    ),
    "input 2 must have scale 0.5": lambda g: convolution(g, 1.0),
    "input 2 must have scale 0 ": lambda g: convolution(
        g, 0.5, channel_quant={"channel_dim": 0, "scales": [1]}
    ),
    "along axis 0": lambda g: convolution(g, 0, channel_quant={"channel_dim": 3, "scales": [1]}),
    "there are 0 scales": lambda g: convolution(g, 0, channel_quant=None),
    "the condition must be": lambda g: branch(g, condition_sizes=[2]),
    "TENSOR_FLOAT32 [5]": lambda g: branch(g, sizes=[5]),
    "TENSOR_INT32 [4]": lambda g: branch(g, kind="int32"),
    "WHILE: the condition must be": lambda g: g.op(
        "WHILE", [adder(), adder(), g.input([4])], g.output([4])
    ),
}


@pytest.mark.parametrize("cause", INVALID_MODELS)
def test_invalid_model(library, capfd, cause):
    INVALID_MODELS[cause](graph := Graph())
    assert result_of(build, library, graph) == "BAD_DATA"
    assert cause in capfd.readouterr().err


def test_operations_may_come_in_any_order(library):
    graph = Graph()
    between = graph.tensor([2])
    graph.op("NEG", [between], graph.output([2]))
    graph.op("ABS", [graph.input([2])], between)
    assert execute(compile_graph(library, graph), [floats(-1, 2)])[0].tolist() == [-1, -2]


@pytest.mark.parametrize(("count", "expected"), [(32, 1), (33, 2)])
def test_values_are_copied_at_once_or_at_the_finish(library, count, expected):
    graph = Graph()
    graph.op("ADD", [graph.input([1]), np.ones(count, np.float32), 0], graph.output([count]))
    model = build(library, graph, finish=False)
    model.kept[0][:] = 2
    model.call("finish")
    model.kept[0][:] = 3
    assert execute(library.compilation(model), [floats(0)])[0].tolist() == [expected] * count


def test_a_constant_from_memory_outlives_its_handles(library, tmp_path):
    (path := tmp_path / "weights").write_bytes(b"abc" + floats(0, 7).tobytes())
    with path.open("rb") as file:
        memory = library.create("Memory_createFromFd", 8, mmap.PROT_READ, file.fileno(), 3)
    model = build(library, adder(), finish=False)
    for offset, length in (8, 4), (0, 8), (-2, 4):
        assert model.result("setOperandValueFromMemory", 2, memory, offset, length) == "BAD_DATA"
    model.call("setOperandValueFromMemory", 2, memory, 4, 4)
    memory.free()
    model.call("finish")
    compilation = library.compilation(model, finish=False)
    model.free()
    compilation.call("finish")
    assert execute(compilation, [floats(1, 2, 3, 4)])[0].tolist() == [8, 9, 10, 11]


def test_the_cpu_devices(library):
    devices = library.devices()
    assert list(devices) == ["nn-cpu", "nnapi-reference"]
    assert library.result("_getDevice", 2, ctypes.byref(ctypes.c_void_p())) == "BAD_DATA"
    kind, level, version = np.zeros(1, np.int32), np.zeros(1, np.int64), ctypes.c_char_p()
    for device in devices.values():
        library.call("Device_wait", device)
        library.call("Device_getType", device, kind)
        library.call("Device_getFeatureLevel", device, level)
        library.call("Device_getVersion", device, ctypes.byref(version))
        library.call("Device_getExtensionSupport", device, b"org.example", flag := np.ones(1, bool))
        assert (kind[0], level[0], flag[0]) == (2, 1000007, False)
        assert version.value
    for name, expected in [
        ("getRuntimeFeatureLevel", 1000007),
        ("getDefaultLoopTimeout", 2e9),
        ("getMaximumLoopTimeout", 15e9),
    ]:
        function = getattr(library.api, f"ANeuralNetworks_{name}")
        function.restype = ctypes.c_int64
        assert function() == expected


def test_bad_lists_of_devices(library):
    model, cpu = build(library, adder()), library.devices()["nn-cpu"].value
    for pointers, expected in [
        ([], "BAD_DATA"),
        ([cpu, cpu], "BAD_DATA"),
        ([model.value], "BAD_DATA"),
        ([cpu, 0], "UNEXPECTED_NULL"),
    ]:
        devices = np.array([*pointers, 0], np.uintp), len(pointers)
        assert (
            result_of(library.create, "Compilation_createForDevices", model, *devices) == expected
        )
        assert model.result("getSupportedOperationsForDevices", *devices, words([0])) == expected


def test_no_cpu_takes_an_oem_operation(library):
    graph = Graph()
    between = graph.op("OEM_OPERATION", [graph.input([4])], graph.tensor([4]))
    graph.op("ABS", [between], graph.output([4]))
    model, flags = build(library, graph), np.zeros(2, bool)
    model.call("getSupportedOperationsForDevices", *library.device_list("nn-cpu"), flags)
    assert flags.tolist() == [False, True]
    assert result_of(library.compilation, model) == "BAD_DATA"
