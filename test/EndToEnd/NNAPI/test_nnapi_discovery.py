"""libneuralnetworks.so finds its devices by itself, and uses vendors' drivers."""

import ctypes
import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from NNAPI.nnapi_client import adder, build, compile_graph, floats, result_of
from support import REPOSITORY, nnapi, reference_driver, tools
from support.nnapi_graphs import Graph

CPUS = ["nn-cpu", "nnapi-reference"]
X = floats(1, -2, 3, -4)
HAS_GPU = Path("/dev/dri").exists() or Path("/dev/nvidiactl").exists()
WITHOUT_GPU = pytest.mark.skipif(HAS_GPU, reason="the machine has a real GPU")


def vendor(name, time=0.5, **options):
    options = {"library": str(reference_driver.LIBRARY)} | options
    return reference_driver.describe(time, name=name, options=options)


def install(folder, name, *devices):
    (folder := folder / "nn-mlir/devices.d").mkdir(parents=True, exist_ok=True)
    (folder / name).write_text(json.dumps({"devices": devices}))
    return folder


@pytest.fixture
def load(tmp_path, monkeypatch):
    """Loads a library that looks in tmp_path's `config`, `prefix/share`, `first` and `second`."""
    monkeypatch.delenv("NN_DEVICES", raising=False)
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    monkeypatch.setenv("XDG_DATA_DIRS", f"{tmp_path / 'first'}:{tmp_path / 'second'}:relative")
    return lambda prefix="prefix", **more: nnapi.Library.installed_in(tmp_path / prefix, **more)


def versions(library):
    found, version = {}, ctypes.c_char_p()
    for name, device in library.devices().items():
        library.call("Device_getVersion", device, ctypes.byref(version))
        found[name] = version.value.decode()
    return found


def compute(compilation, x, fallback=0):
    """The result, of the same shape, and where each step was planned and ran."""
    y = np.zeros_like(x)
    execution = nnapi.bind(compilation.library.create("Execution_create", compilation), [x], [y])
    execution.call("compute")
    assert nnapi.fallback_of(execution) == fallback
    return y, nnapi.steps_of(execution)


@WITHOUT_GPU
def test_installed_devices_are_listed_with_their_versions(load, tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    folder = install(tmp_path / "prefix/share", "b.json", vendor("beside", library="vendor.so"))
    shutil.copy(reference_driver.LIBRARY, folder / "vendor.so")
    (simulated,) = json.loads(tools.SIM_CONV.read_text())["devices"]
    install(tmp_path / "config", "c.json", simulated | {"name": "own"})
    install(tmp_path / "second", "c.json", simulated | {"name": "hidden"})
    install(tmp_path / "second", "a.json", simulated | {"name": "shared"})
    install(tmp_path / "first", "d.json.off", simulated | {"name": "switched off"})
    install(tmp_path / "relative", "e.json", simulated | {"name": "in the working folder"})
    found = versions(load())
    assert list(found) == ["shared", "beside", "own", *CPUS]
    assert found["beside"] == "2.5"
    assert found["nn-cpu"] == tools.tool("nn-compile", "--version").split()[1] != found["own"]
    assert capfd.readouterr().err == ""
    assert list(load("other", NN_DEVICES="none").devices()) == CPUS


@WITHOUT_GPU
def test_with_the_best_device_absent_the_second_runs_the_model(load, tmp_path, capfd):
    install(tmp_path / "first", "best.json", vendor("best", 0.1, absent=True))
    install(tmp_path / "first", "second.json", vendor("second", 0.5))
    library = load()
    assert list(library.devices()) == ["second", *CPUS]
    y, steps = compute(compile_graph(library, adder()), X)
    assert (y.tolist(), steps) == ([2, -1, 4, -3], [("second", "second")])
    assert capfd.readouterr().err == ""


def test_a_device_that_goes_away_leaves_the_model_to_the_second(load, tmp_path, capfd):
    driver = Path(shutil.copy(reference_driver.LIBRARY, tmp_path))
    second = {"name": "second", "driver": "sim", "ops": ["*"]}
    second["performance"] = {"float32": {"time": 0.5, "power": 0.5}}
    folder = install(tmp_path, "both.json", vendor("best", 0.1, library=str(driver)), second)
    library = load(NN_DEVICES=str(folder / "both.json"))
    assert compute(compile_graph(library, adder()), X)[1] == [("best", "best")]
    driver.unlink()
    y, steps = compute(compile_graph(library, adder()), X, fallback=1)
    assert (y.tolist(), steps) == ([2, -1, 4, -3], [("second", "second")])
    assert "the plan does without: best" in capfd.readouterr().err


@WITHOUT_GPU
def test_a_broken_installation_loses_only_its_own_devices(load, tmp_path, capfd):
    folder = install(tmp_path / "first", "a.json", vendor("good"))
    (folder / "b.json").write_text("{")
    (folder / "crash.c").write_text("__attribute__((constructor)) void f(void) { *(char *)8 = 0; }")
    tools.command("cc", "-shared", "-fPIC", folder / "crash.c", "-o", folder / "crash.so")
    shutil.copy(reference_driver.LIBRARY, folder / "copy.so")
    broken = [
        vendor("good"),
        vendor("nn-cpu"),
        vendor("odd", colour="red"),
        vendor("gone", library="gone.so"),
        vendor("crashing", library="crash.so"),
        vendor("twin", library="copy.so"),
        reference_driver.describe(name="bare", driver="unknown"),
    ]
    install(tmp_path / "first", "c.json", *broken)
    assert list(load().devices()) == ["good", *CPUS]
    logged = capfd.readouterr().err
    for message in [
        "b.json:1:1: error: the device file is not JSON",
        "'good' is left out: another device has its name",
        "'nn-cpu' is left out: another device has its name",
        "'odd' is left out: cannot open the device: there is no option colour",
        "gone.so: cannot open shared object file",
        "'crashing' is left out: nn-ask-driver died of signal 11",
        "'twin' is left out: device 'good' has another library for its driver",
        "'bare' is left out: no library is named for driver 'unknown'",
    ]:
        assert message in logged


def three_convolutions():
    """Each keeps the size, and sums its window. The middle one is 7x7."""
    graph = Graph()
    x = graph.input([1, 8, 8, 1])
    for size, result in (3, graph.tensor), (7, graph.tensor), (5, graph.output):
        weights = np.ones((1, size, size, 1), np.float32)
        same = nnapi.CODES["PADDING_SAME"]
        x = graph.op("CONV_2D", [x, weights, floats(0), same, 1, 1, 0], result([1, 8, 8, 1]))
    return graph


def test_a_vendors_driver_is_asked_and_gets_only_its_own_options(load, tmp_path):
    folder = install(tmp_path, "npu.json", vendor("npu", largest_filter=5))
    library = load(NN_DEVICES=str(folder / "npu.json"))
    flags = np.zeros(3, bool)
    model = build(library, three_convolutions())
    model.call("getSupportedOperationsForDevices", *library.device_list("npu"), flags)
    assert flags.tolist() == [True, False, True]
    assert result_of(library.compilation, model, "npu") == "BAD_DATA"

    expected = np.arange(64, dtype=np.float32).reshape(8, 8) % 5
    y, steps = compute(library.compilation(model), expected.reshape(1, 8, 8, 1))
    for size in 3, 7, 5:
        windows = np.lib.stride_tricks.sliding_window_view(np.pad(expected, size // 2), [size] * 2)
        expected = windows.sum((2, 3))
    np.testing.assert_allclose(y.reshape(8, 8), expected, rtol=1e-6)
    assert steps == [(name, name) for name in ("npu", "cpu", "npu")]


@WITHOUT_GPU
@pytest.mark.parametrize("setting", ["", "auto"])
def test_a_software_gpu_is_no_device(load, setting, capfd):
    """With `auto` the library opens OpenCL even here, where it finds only PoCL."""
    assert list(load(NN_DEVICES=setting).devices()) == CPUS
    assert capfd.readouterr().err == ""


@WITHOUT_GPU
def test_a_gpu_is_found_but_not_believed(load, tmp_path, monkeypatch):
    source = REPOSITORY / "test/EndToEnd/Devices/fake_cuda.c"
    tools.command("cc", "-shared", "-fPIC", source, "-o", tmp_path / "libcuda.so.1")
    monkeypatch.setenv("LD_LIBRARY_PATH", str(tmp_path), prepend=":")
    monkeypatch.setenv("FAKE_CUDA_LOG", str(tmp_path / "calls"))
    library = load()
    assert list(library.devices()) == ["cuda", *CPUS]
    kind = np.zeros(1, np.int32)
    library.call("Device_getType", library.devices()["cuda"], kind)
    assert kind[0] == nnapi.CODES["DEVICE_GPU"]
    # Android's rule would send even this one addition there.
    y, steps = compute(compile_graph(library, adder()), X)
    assert (y.tolist(), steps) == ([2, -1, 4, -3], [("cpu", "cpu")])
    # The fake computes nothing, which a check would find.
    monkeypatch.setenv("NN_RESULT_CHECKS", "0")
    assert compute(compile_graph(library, adder(), "cuda"), X)[1] == [("cuda", "cuda")]
