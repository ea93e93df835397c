"""Pretrained models match their goldens: on the CPU, partitioned, and under every fault."""

import pytest

from nn_testing import tools

SPLIT = ("--devices", tools.SIM_CONV, "--policy", "per-op")
FAULTS = ["prepare", "launch", "error", "lost"]


@pytest.fixture(params=["resnet8_f32", "blazeface_fp16"])
def model(request, golden):
    return golden(request.param)


def checked_report(model, library, *options):
    run = tools.run_model(library, model.inputs, *options)
    model.check(run.outputs)
    assert run.report["status"] == "ok"
    return run.report


def device_steps(report):
    steps = [step["index"] for step in report["steps"] if step["device"] != "cpu"]
    assert steps, "the device was given nothing"
    return steps


def moved_steps(report):
    return [step["index"] for step in report["steps"] if step["ran_on"] != step["device"]]


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("options", [(), ("--cpu", "x86-64")], ids=["portable", "x86-64"])
def test_on_the_cpu(model, compiled, options, threads):
    library = compiled(model.path, *options)
    report = checked_report(model, library, "--threads", threads, "--repeat", 3)
    assert report["fallback"] == "none"
    assert {step["ran_on"] for step in report["steps"]} == {"cpu"}
    assert 0 < report["latency_ms"]["min"] <= report["latency_ms"]["median"]


def test_split_by_a_device_that_takes_convolutions(model, compiled):
    report = checked_report(model, compiled(model.path, *SPLIT))
    assert report["fallback"] == "none"
    assert moved_steps(report) == []
    assert 1 < len(device_steps(report)) < len(report["steps"])
    for step in report["steps"]:
        if step["device"] == "cpu":
            assert "nn.conv2d" not in step["ops"]
        else:
            assert all("conv" in op for op in step["ops"])


def test_split_but_told_to_stay_on_the_cpu(model, compiled):
    report = checked_report(model, compiled(model.path, *SPLIT), "--cpu-only")
    assert report["fallback"] == "none"
    assert {step["ran_on"] for step in report["steps"]} == {"cpu"}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_at_each_device_step(model, compiled, fault):
    library = compiled(model.path, *SPLIT)
    on_device = device_steps(checked_report(model, library))
    for index in on_device:
        report = checked_report(model, library, "--fault", f"{fault}@{index}")
        assert report["steps"][index]["ran_on"] == "cpu"
        assert report["steps"][index]["cause"]
        if fault != "lost":
            assert (report["fallback"], moved_steps(report)) == ("step", [index])
        elif report["fallback"] == "model":
            assert index != on_device[0], "the device held nothing yet"
            assert moved_steps(report) == on_device
        else:
            assert (report["fallback"], moved_steps(report)[0]) == ("step", index)


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_at_all_device_steps_on_every_run(model, compiled, fault):
    library = compiled(model.path, *SPLIT)
    report = checked_report(model, library, "--fault", f"{fault}@all", "--repeat", 3)
    assert report["fallback"] == "step"
    assert moved_steps(report) == device_steps(report)


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_is_an_error_without_fallback(model, compiled, fault):
    library = compiled(model.path, *SPLIT)
    healthy = checked_report(model, library, "--no-fallback")
    index = device_steps(healthy)[-1]
    with pytest.raises(tools.CommandError) as failure:
        tools.run_model(library, model.inputs, "--no-fallback", "--fault", f"{fault}@{index}")
    assert failure.value.status == 1
    assert f"step {index}" in failure.value.stderr
    assert healthy["steps"][index]["device"] in failure.value.stderr
