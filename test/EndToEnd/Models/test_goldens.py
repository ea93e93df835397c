"""Pretrained models match their goldens: on the CPU, partitioned, and under every fault."""

import copy
import random

import pytest

from support import goldens, tools

FAULTS = ["prepare", "launch", "error", "lost"]
CONVOLUTIONAL = [
    "resnet8_f32",
    "blazeface_fp16",
    "selfie_segmentation_fp16",
    "kws_dscnn_int8",
    "vww_mobilenet_int8",
    "mobilenet_v2_uint8",
    "movenet_lightning_int8",
    "ssd_lstm_traffic_uint8",
]
# sim-conv.json would take nothing of these, so their device takes matrix products instead.
DENSE = ["anomaly_autoencoder_int8", "mnist_lstm_f32", "mnist_lstm_int8"]
ONNX = [
    "ultraface_rfb320",
    "ultraface_slim_qdq",
    "shufflenet_v2_qlinear",
    "yunet_dynamic",
    "vittrack",
    "magika",
    "silero_vad",
]
SAMPLED_STEPS = 3
CPUS = {"native": tools.NATIVE, "portable": (), "x86-64": ("--cpu", "x86-64")}
# A portable object holds each kernel up to five times, which takes the larger models many seconds.
BY_DEFAULT = {
    "native": CONVOLUTIONAL + DENSE + ONNX,
    "portable": ["resnet8_f32", "kws_dscnn_int8"],
    "x86-64": ["resnet8_f32", "vww_mobilenet_int8", "magika", *DENSE],
}
SLOW_TO_SPLIT = {
    "movenet_lightning_int8",
    "mobilenet_v2_uint8",
    "ssd_lstm_traffic_uint8",
    "shufflenet_v2_qlinear",
}
each_split = pytest.mark.long(unless=lambda model: model not in SLOW_TO_SPLIT)


@pytest.fixture(params=CONVOLUTIONAL + DENSE + ONNX)
def model(request, golden):
    return copy.deepcopy(golden(request.param))


@pytest.fixture(scope="module")
def sim_matmul(tmp_path_factory):
    path = tmp_path_factory.mktemp("devices") / "sim-matmul.json"
    path.write_text(tools.SIM_CONV.read_text().replace("nn.conv2d", "nn.matmul"))
    return path


@pytest.fixture
def split(model, compiled, sim_matmul):
    devices = sim_matmul if model.name in DENSE else tools.SIM_CONV
    options = [*tools.NATIVE, "--devices", devices, "--policy", "per-op"]
    if model.name == "silero_vad":
        # Otherwise its convolutions are inside an If, which stays on the CPU.
        options += ["--input-value", f"sr={model.inputs.pop()}"]
    return compiled(model.path, *options)


def repeats(model):
    """The goldens are those of a first run, which only a model without state repeats."""
    return ("--repeat", 1 if model.name.startswith("mnist_lstm") else 3)


def test_every_runnable_model_is_here(golden):
    assert sorted(goldens.model_names()) == sorted(CONVOLUTIONAL + DENSE + ONNX)


def checked_report(model, library, *options):
    run = tools.run_model(library, model.inputs, *options)
    model.check(run.outputs)
    assert run.report["status"] == "ok"
    return run.report


def reached_steps(report):
    return [step for step in report["steps"] if step["ran_on"] != "none"]


def device_steps(report):
    steps = [step["index"] for step in reached_steps(report) if step["device"] != "cpu"]
    assert steps, "the device was given nothing"
    return steps


def moved_steps(report):
    return [step["index"] for step in reached_steps(report) if step["ran_on"] != step["device"]]


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("cpu", CPUS)
@pytest.mark.long(unless=lambda model, cpu: model in BY_DEFAULT[cpu])
def test_on_the_cpu(model, compiled, cpu, threads):
    library = compiled(model.path, *CPUS[cpu])
    report = checked_report(model, library, "--threads", threads, *repeats(model))
    assert report["fallback"] == "none"
    assert {step["ran_on"] for step in report["steps"]} == {"cpu"}
    assert 0 < report["latency_ms"]["min"] <= report["latency_ms"]["median"]


@each_split
def test_split_by_a_device(model, split):
    report = checked_report(model, split)
    assert report["fallback"] == "none"
    assert moved_steps(report) == []
    assert device_steps(report)
    taken = "matmul" if model.name in DENSE else "conv"
    for step in report["steps"]:
        assert {taken in op for op in step["ops"]} == {step["device"] != "cpu"}


@each_split
def test_split_but_told_to_stay_on_the_cpu(model, split):
    report = checked_report(model, split, "--cpu-only")
    assert report["fallback"] == "none"
    assert {step["ran_on"] for step in report["steps"]} == {"cpu"}


@pytest.mark.parametrize("fault", FAULTS)
@each_split
def test_a_fault_at_each_device_step(model, split, fault, is_long):
    faulted = on_device = device_steps(checked_report(model, split))
    if not is_long and len(on_device) > SAMPLED_STEPS:
        faulted = random.Random(f"{model.name} {fault}").sample(on_device, SAMPLED_STEPS)
    for index in faulted:
        report = checked_report(model, split, "--fault", f"{fault}@{index}")
        if fault == "prepare":
            assert (report["fallback"], report["plan"]) == ("step", 1)
            assert [step["ran_on"] for step in report["steps"]] == ["cpu"]
            continue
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
@each_split
def test_a_fault_at_all_device_steps_on_every_run(model, split, fault):
    report = checked_report(model, split, "--fault", f"{fault}@all", *repeats(model))
    assert report["fallback"] == "step"
    assert {step["ran_on"] for step in report["steps"]} <= {"cpu", "none"}
    # After a quarantine it is the CPU's plan that runs.
    assert report["cause"] if report["plan"] else moved_steps(report) == device_steps(report)


@pytest.mark.parametrize("fault", FAULTS)
@each_split
def test_a_fault_is_an_error_without_fallback(model, split, fault):
    healthy = checked_report(model, split, "--no-fallback")
    index = device_steps(healthy)[-1]
    with pytest.raises(tools.CommandError) as failure:
        tools.run_model(split, model.inputs, "--no-fallback", "--fault", f"{fault}@{index}")
    assert failure.value.status == 1
    assert f"step {index}" in failure.value.stderr
    assert healthy["steps"][index]["device"] in failure.value.stderr
