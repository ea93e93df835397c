"""The GPU kernels give the goldens and LiteRT's answers. OpenCL runs on PoCL if nothing else.

PoCL takes about half a second to compile a kernel, so a slice runs without --all-gpu-tests.
"""

import re
from pathlib import Path

import pytest

from Devices.test_drivers import assert_conforms
from Models.test_goldens import CONVOLUTIONAL, DENSE, ONNX, checked_report
from support import REPOSITORY, goldens, tools
from TFLite.op_cases import GENERATORS, write_cases
from TFLite.test_quantized_ops import COMBINATIONS, check_op

NEEDS_CUDA = pytest.mark.skipif(not Path("/dev/nvidiactl").exists(), reason="no NVIDIA GPU")
PRODUCTS = {"nn.conv2d", "nn.depthwise_conv2d", "nn.transpose_conv2d", "nn.matmul", "nn.attention"}
DYNAMIC = {"yunet_dynamic", "magika", "silero_vad"}
SLICE = {"resnet8_f32", "kws_dscnn_int8", "mnist_lstm_f32", "silero_vad"}
# It takes plain bytes and gives floats, with quantised layers between.
SLICE |= {"movenet_lightning_int8"}
SLICE |= {"TRANSPOSE_CONV", "BATCH_MATMUL", "CONCATENATION", "GATHER", "ARG_MAX", "REDUCE_ANY"}
SLICE |= {"CONV_2D int8", "MEAN uint8"}


@pytest.fixture(params=["opencl", pytest.param("cuda", marks=NEEDS_CUDA)])
def devices(request):
    return REPOSITORY / f"examples/devices/{request.param}.json"


def on(devices):
    return "--cpu", "native", "--devices", devices, "--policy", "per-op"


@pytest.mark.parametrize("name", CONVOLUTIONAL + DENSE + ONNX)
@pytest.mark.long(option="--all-gpu-tests", unless=lambda name: name in SLICE)
def test_a_model_matches_its_goldens(name, devices, golden, compiled):
    model = golden(name)
    report = checked_report(model, compiled(model.path, *on(devices)), "--no-fallback")
    on_cpu = {op for step in report["steps"] if step["ran_on"] == "cpu" for op in step["ops"]}
    assert name in DYNAMIC or not on_cpu & PRODUCTS


def test_a_cpu_that_rounds_accuses_only_a_wrong_device(devices, golden, compiled):
    model = golden("resnet8_f32")
    library = compiled(model.path, "--precision=bfloat16", *on(devices)[2:])
    model.check(tools.run_model(library, model.inputs, "--no-fallback").outputs)
    (step,) = tools.run_model(library, model.inputs, "--fault", "corrupt@0").report["steps"]
    assert step["ran_on"] == "cpu"


@pytest.mark.parametrize("op", sorted(GENERATORS))
@pytest.mark.long(option="--all-gpu-tests", unless=lambda op: op in SLICE)
def test_an_op_matches_litert(op, devices, seed, tmp_path):
    cases = write_cases(op, f"gpu {seed}", tmp_path / "model.tflite")
    run = tools.run_model(cases.path, cases.inputs, *on(devices), "--no-fallback")
    cases.check(run.outputs, cases.expected_outputs())
    assert op not in SLICE or run.report["devices"]


@pytest.mark.parametrize(("op", "scheme"), sorted({case[:2] for case in COMBINATIONS}))
@pytest.mark.long(option="--all-gpu-tests", unless=lambda op, scheme: f"{op} {scheme}" in SLICE)
def test_a_quantized_op_matches_litert(op, scheme, devices, seed, tmp_path):
    check_op(op, scheme, f"gpu {scheme} {seed}", tmp_path, on(devices))


def test_the_driver_conforms(devices):
    assert_conforms(devices)


def test_a_missing_device_is_a_reported_fallback(devices, golden, tmp_path):
    absent = tmp_path / "absent.json"
    absent.write_text(devices.read_text().replace('"ops"', '"options": {"index": 99}, "ops"'))
    model = golden("anomaly_autoencoder_int8")
    (step,) = checked_report(model, model.path, *on(absent))["steps"]
    assert re.search("OpenCL has no device 99|CUDA cannot find the device", step["cause"])


@NEEDS_CUDA
@pytest.mark.parametrize("place", [("--in-process",), ()], ids=["in_process", "isolated"])
def test_a_real_kernel_fault_falls_back(place, compiled, tmp_path):
    model = goldens.GoldenModel("resnet8_f32")
    library = compiled(model.path, *on(REPOSITORY / "examples/devices/cuda.json")).read_bytes()

    def read_from_nowhere(load):
        return b"mov.b64 %s, 64;".ljust(len(load[0]) - len(load[1]) + 2) % load[1]

    first_input = rb"ld\.param\.[bu]64\s+(%\w+), \[k0_param_0\];"
    damaged, count = re.subn(first_input, read_from_nowhere, library)
    assert (count, len(damaged)) == (1, len(library))
    (tmp_path / "m.so").write_bytes(damaged)
    (step,) = checked_report(model, tmp_path / "m.so", *place)["steps"]
    assert step["ran_on"] == "cpu"
    assert "CUDA_ERROR_ILLEGAL_ADDRESS" in step["cause"]
