"""Pretrained models keep their goldens when a driver crashes, hangs or is wrong."""

import json

import numpy as np
import pytest

from nn_testing import tools
from test_goldens import checked_report, device_steps, moved_steps

# What the report must say of each fault, and the options that it needs.
FAULTS = {
    "prepare": ("injected", []),
    "launch": ("injected", []),
    "error": ("injected", []),
    "lost": ("injected", []),
    "crash": ("SIGSEGV", []),
    "hang": ("deadline passed", []),
    "corrupt": ("mismatch", ["--check-results"]),
}
SPLIT = ("--devices", tools.SIM_CONV, "--policy", "per-op")


@pytest.fixture(params=["resnet8_f32", "kws_dscnn_int8", "vww_mobilenet_int8"])
def model(request, golden):
    return golden(request.param)


@pytest.fixture
def resnet(golden, compiled):
    model = golden("resnet8_f32")
    return model, compiled(model.path, *SPLIT)


def report_of_a_hang(index, *arguments):
    """On a busy machine an earlier step may rightly time out first, so the limit grows."""
    for limit in 100, 1000, 10_000, 100_000:
        report = checked_report(*arguments, "--step-timeout-ms", limit)
        if not any("deadline passed" in step["cause"] for step in report["steps"][:index]):
            break
    return report


@pytest.mark.parametrize("transport", ["socket", "burst"])
@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_at_each_isolated_step(model, compiled, fault, transport):
    split = compiled(model.path, *SPLIT)
    isolated = ["--isolate", "--burst"] if transport == "burst" else ["--isolate"]
    healthy = checked_report(model, split, *isolated, "--check-results")
    on_device = device_steps(healthy)
    for index in on_device:
        step = healthy["steps"][index]
        assert (step["ran_on"], step["transport"], step["checked"]) == ("npu", transport, True)

    cause, options = FAULTS[fault]
    for index in on_device:
        arguments = split, *isolated, *options, "--fault", f"{fault}@{index}"
        if fault == "hang":
            report = report_of_a_hang(index, model, *arguments)
        else:
            report = checked_report(model, *arguments)
        assert cause in report["steps"][index]["cause"]
        if fault not in ("lost", "crash", "hang"):
            assert (report["fallback"], moved_steps(report)) == ("step", [index])
        elif report["fallback"] == "model":
            assert moved_steps(report) == on_device
        else:
            assert report["fallback"] == "step"
            assert moved_steps(report) == on_device[on_device.index(index) :]


def test_a_device_that_keeps_crashing_is_quarantined(resnet):
    report = checked_report(*resnet, "--isolate", "--fault", "crash@all", "--repeat", 4)
    assert report["fallback"] == "step"
    assert report["devices"][0]["quarantined"]


def test_a_second_process_finds_the_cache(resnet, tmp_path):
    for use in "stored", "hit":
        report = checked_report(*resnet, "--cache-dir", tmp_path / "cache")
        assert {report["steps"][index]["cache"] for index in device_steps(report)} == {use}


def test_the_device_file_sets_the_tolerance(golden, tmp_path):
    model = golden("kws_dscnn_int8")
    described = json.loads(tools.SIM_CONV.read_text())
    path = tmp_path / "devices.json"
    options = ["--devices", path, "--check-results", "--fault", "corrupt@all"]

    described["devices"][0]["tolerance"] = {"int8": {"absolute": 64}}
    path.write_text(json.dumps(described))
    run = tools.run_model(model.path, model.inputs, *options)
    assert run.report["fallback"] == "none"
    assert not np.array_equal(run.outputs[0], model.outputs[0])

    described["devices"][0]["tolerance"] = {"int8": {"absolute": -1}}
    path.write_text(json.dumps(described))
    with pytest.raises(tools.CommandError, match=r"int8\.absolute: must not be negative"):
        tools.run_model(model.path, model.inputs, *options)
