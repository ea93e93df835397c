"""libneuralnetworks.so with the devices of a device file."""

import json
from pathlib import Path

import numpy as np
import pytest

from NNAPI.nnapi_client import adder, build, compile_graph, execute, floats, result_of, typed
from support import REPOSITORY, nnapi, tools
from support.nnapi_graphs import Graph
from support.runtime import FAULTS

X = floats(1, -2, 3, -4)
EXTENSION = b"org.example.sum"


def device(name, time, power, ops, **more):
    figures = {"float32": {"time": time, "power": power}}
    return {"name": name, "driver": "sim", "performance": figures, "ops": ops} | more


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    folder = tmp_path_factory.mktemp("devices")
    source = Path(__file__).with_name("extension_driver.c")
    tools.command(
        "cc", "-shared", "-fPIC", f"-I{REPOSITORY / 'include'}", source, "-o", folder / "driver.so"
    )
    claim = {"name": "nn.custom", "attributes": {"name": ["org.example.sum/7"]}}
    options = {"library": "driver.so", "org.example.sum/operand/3": 12}
    devices = [
        device("quick", 0.5, 2, ["nn.add"]),
        device("frugal", 2, 0.5, ["nn.add", "nn.abs"]),
        device("absent", 0.1, 0.1, ["nn.add"], options={"absent": True}),
        device("dsp", 9, 9, [claim], driver="extension", options=options),
    ]
    (folder / "devices.json").write_text(json.dumps({"devices": devices}))
    return nnapi.Library.for_devices(folder / "devices.json")


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    return tmp_path_factory.mktemp("cache")


def three_operations():
    """-|x + 1|, with the last operation added first."""
    graph = Graph()
    total, size = graph.tensor([4]), graph.tensor([4])
    graph.op("NEG", [size], graph.output([4]))
    graph.op("ADD", [graph.input([4]), floats(1), 0], total)
    graph.op("ABS", [total], size)
    return graph


def prepare(compilation, y):
    return nnapi.bind(compilation.library.create("Execution_create", compilation), [X], [y])


def with_fault(library, graph, fault, *devices, cache):
    compilation = compile_graph(library, graph, *devices, cache=cache, finish=False)
    library.call("nn_nnapi_inject_fault", compilation, FAULTS[fault])
    return compilation


def test_the_list_has_the_present_devices_and_then_the_cpus(library):
    assert list(library.devices()) == ["quick", "frugal", "dsp", "nn-cpu", "nnapi-reference"]


def test_a_bad_file_leaves_the_cpus(tmp_path, capfd):
    (tmp_path / "devices.json").write_text('{"devices": [{"name": 1}]}')
    library = nnapi.Library.for_devices(tmp_path / "devices.json")
    assert list(library.devices()) == ["nn-cpu", "nnapi-reference"]
    assert "devices.json" in capfd.readouterr().err
    assert execute(compile_graph(library, adder()), [X])[0].tolist() == [2, -1, 4, -3]


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (["quick"], [False, True, False]),
        (["quick", "frugal"], [False, True, True]),
        (["dsp"], [False] * 3),
        (["dsp", "nn-cpu"], [True] * 3),
    ],
)
def test_supported_operations(library, names, expected):
    flags = np.ones(3, bool)
    build(library, three_operations()).call(
        "getSupportedOperationsForDevices", *library.device_list(*names), flags
    )
    assert flags.tolist() == expected


@pytest.mark.parametrize(
    ("names", "preference", "expected"),
    [
        ([], "FAST_SINGLE_ANSWER", ["quick", "cpu"]),
        ([], "LOW_POWER", ["frugal", "cpu"]),
        (["frugal", "nn-cpu"], "FAST_SINGLE_ANSWER", ["cpu"]),
    ],
)
def test_placement(library, names, preference, expected):
    compilation = compile_graph(library, three_operations(), *names, finish=False)
    compilation.call("setPreference", nnapi.CODES[f"PREFER_{preference}"])
    compilation.call("finish")
    execution = prepare(compilation, y := np.zeros(4, np.float32))
    execution.call("compute")
    assert y.tolist() == [-2, -1, -4, -3]
    assert nnapi.steps_of(execution) == [(name, name) for name in expected]


def test_a_chosen_device_gains_no_cpu(library):
    assert result_of(compile_graph, library, three_operations(), "quick", "frugal") == "BAD_DATA"
    # It is slower than the CPU, and still runs the model.
    execution = prepare(compile_graph(library, adder(), "frugal"), y := np.zeros(4, np.float32))
    execution.call("setMeasureTiming", True)
    execution.call("compute")
    assert (y.tolist(), nnapi.steps_of(execution)) == ([2, -1, 4, -3], [("frugal", "frugal")])
    hardware, driver = np.zeros((2, 1), np.uint64)
    execution.call("getDuration", nnapi.CODES["DURATION_ON_HARDWARE"], hardware)
    execution.call("getDuration", nnapi.CODES["DURATION_IN_DRIVER"], driver)
    assert 0 < hardware[0] <= driver[0] < 2**63


@pytest.mark.parametrize(
    "fault", ["prepare", "launch", "error", "lost", "crash", "hang", "corrupt"]
)
def test_a_failing_device_falls_back_and_says_so(library, cache, capfd, fault):
    compilation = with_fault(library, three_operations(), fault, cache=cache)
    compilation.call("finish")
    execution = prepare(compilation, y := np.zeros(4, np.float32))
    execution.call("burstCompute", library.create("Burst_create", compilation))
    assert y.tolist() == [-2, -1, -4, -3]
    if fault == "prepare":
        assert nnapi.steps_of(execution) == [("cpu", "cpu")]
        assert "the plan does without: quick: cannot prepare" in capfd.readouterr().err
        return
    assert nnapi.steps_of(execution) == [("quick", "cpu"), ("cpu", "cpu")]
    assert "step 0 fell back from 'quick'" in capfd.readouterr().err


def test_a_program_may_opt_out_of_checks_and_isolation(library, cache, monkeypatch):
    monkeypatch.setenv("NN_RESULT_CHECKS", "0")
    monkeypatch.setenv("NN_ISOLATE", "0")
    compilation = with_fault(library, three_operations(), "corrupt", cache=cache)
    compilation.call("finish")
    execution = prepare(compilation, np.zeros(4, np.float32))
    execution.call("compute")
    assert nnapi.steps_of(execution) == [("quick", "quick"), ("cpu", "cpu")]
    assert with_fault(library, adder(), "crash", cache=cache).result("finish") == "OP_FAILED"


def test_a_chosen_device_never_falls_back(library, cache):
    assert (
        with_fault(library, adder(), "prepare", "quick", cache=cache).result("finish")
        == "OP_FAILED"
    )
    y = np.zeros(4, np.float32)
    for fault, expected in ("error", "OP_FAILED"), ("lost", "DEAD_OBJECT"):
        compilation = with_fault(library, adder(), fault, "quick", cache=cache)
        compilation.call("finish")
        assert prepare(compilation, y).result("compute") == expected
        execution = prepare(compilation, y)
        assert (
            library.create("Execution_startCompute", execution, group="Event").result("wait")
            == "OP_FAILED"
        )


@pytest.mark.parametrize(("mode", "expected"), [(0, "NO_ERROR"), (2, "OP_FAILED")])
def test_modes(library, cache, mode, expected):
    compilation = with_fault(library, three_operations(), "error", cache=cache)
    library.call("nn_nnapi_set_mode", compilation, mode)
    compilation.call("finish")
    execution = prepare(compilation, y := np.zeros(4, np.float32))
    assert (execution.result("compute"), nnapi.fallback_of(execution)) == (expected, 0)
    assert mode == 2 or y.tolist() == [-2, -1, -4, -3]


def test_chosen_devices_cannot_share_memory(library, cache):
    description = library.create("MemoryDesc_create")
    for name in "quick", "nn-cpu":
        description.call("addInputRole", compile_graph(library, adder(), name, cache=cache), 0, 1.0)
    description.call("finish")
    assert result_of(library.create, "Memory_createFromDesc", description) == "OP_FAILED"


def extension_model(library, code):
    """|x + 5|, whose sum is the extension's."""
    kind, operation = np.zeros((2, 1), np.int32)
    asked = library.create("Model_create")
    asked.call("getExtensionOperandType", EXTENSION, 3, kind)
    asked.call("getExtensionOperationType", EXTENSION, code, operation)
    assert kind[0] >> 16 == operation[0] >> 16 != 0
    assert (kind[0] & 0xFFFF, operation[0] & 0xFFFF) == (3, code)
    assert asked.result("addOperand", typed([], int(kind[0]) + 1)) == "BAD_DATA"
    graph = Graph()
    settings = graph.tensor([], int(kind[0]))
    total = graph.op(int(operation[0]), [graph.input([4]), settings], graph.tensor([4]))
    graph.op("ABS", [total], graph.output([4]))
    model = build(library, graph, finish=False)
    model.call("setOperandValue", settings.index, floats(5, 1, 1), 12)
    model.call("setOperandExtensionData", settings.index, b"ok", 2)
    model.call("finish")
    return model


def test_an_extension_goes_to_its_driver(library):
    flag, owners = np.zeros(1, bool), []
    for name, handle in library.devices().items():
        library.call("Device_getExtensionSupport", handle, EXTENSION, flag)
        owners += [name] * int(flag[0])
    assert owners == ["dsp"]
    model = extension_model(library, 7)
    assert execute(library.compilation(model), [X])[0].tolist() == [6, 3, 8, 1]
    assert result_of(library.compilation, model, "nn-cpu") == "BAD_DATA"
    assert result_of(library.compilation, extension_model(library, 8)) == "BAD_DATA"
    # It has no CPU version to fall back to.
    compilation = library.compilation(model, finish=False)
    library.call("nn_nnapi_inject_fault", compilation, FAULTS["prepare"])
    assert compilation.result("finish") == "OP_FAILED"
