"""The GPU kernels give the goldens and LiteRT's answers. Without a GPU, Vulkan runs on lavapipe
and OpenCL on PoCL.

Those are slow to compile a kernel, so a slice runs without --all-gpu-tests.
"""

import re

import pytest

from Devices.gpus import NEEDS_CUDA, PATIENT, ops_on_cpu
from Devices.test_drivers import assert_conforms
from Models.test_goldens import CONVOLUTIONAL, DENSE, ONNX, checked_report
from ONNX import onnx_node_cases
from ONNX.test_onnx_nodes import free_sizes
from support import tools
from TFLite.op_cases import GENERATORS, write_cases
from TFLite.test_quantized_ops import COMBINATIONS, check_op

PRODUCTS = {"nn.conv2d", "nn.depthwise_conv2d", "nn.transpose_conv2d", "nn.matmul", "nn.attention"}
SLICE = {"resnet8_f32", "kws_dscnn_int8", "mnist_lstm_f32", "silero_vad"}
# It takes plain bytes and gives floats, with quantised layers between.
SLICE |= {"movenet_lightning_int8"}
SLICE |= {"TRANSPOSE_CONV", "BATCH_MATMUL", "CONCATENATION", "GATHER", "ARG_MAX", "REDUCE_ANY"}
SLICE |= {"CONV_2D int8", "MEAN uint8"}

SLOW = {"movenet_lightning_int8", "CONV_2D int8", "TRANSPOSE_CONV"}


def is_sliced(name: str, driver: str) -> bool:
    """The slow ones run through one driver, since all have the same kernels."""
    return name in SLICE and (name not in SLOW or driver == "opencl")


def pytest_generate_tests(metafunc):
    if "case" in metafunc.fixturenames:
        passing = [
            case
            for case in onnx_node_cases.all_cases()
            if case.name not in onnx_node_cases.known_failures()
            and (metafunc.config.option.all_gpu_tests or onnx_node_cases.is_sampled(case, 400))
        ]
        metafunc.parametrize("case", passing, ids=lambda case: case.name)


@pytest.mark.parametrize("name", CONVOLUTIONAL + DENSE + ONNX)
@pytest.mark.long(option="--all-gpu-tests", unless=lambda name, driver: is_sliced(name, driver))
def test_a_model_matches_its_goldens(name, gpu, golden, compiled):
    model = golden(name)
    report = checked_report(model, compiled(model.path, *gpu.options), *PATIENT)
    assert not ops_on_cpu(report) & PRODUCTS
    assert any(step["ran_on"] == "gpu" and PRODUCTS & {*step["ops"]} for step in report["steps"])


def test_a_cpu_that_rounds_accuses_only_a_wrong_device(gpu, golden, compiled):
    model = golden("resnet8_f32")
    library = compiled(model.path, "--precision=bfloat16", *gpu.options[2:])
    model.check(tools.run_model(library, model.inputs, "--no-fallback").outputs)
    (step,) = tools.run_model(library, model.inputs, "--fault", "corrupt@0").report["steps"]
    assert step["ran_on"] == "cpu"


@pytest.mark.parametrize("op", sorted(GENERATORS))
@pytest.mark.long(option="--all-gpu-tests", unless=lambda op, driver: is_sliced(op, driver))
def test_an_op_matches_litert(op, gpu, seed, tmp_path):
    cases = write_cases(op, f"gpu {seed}", tmp_path / "model.tflite")
    run = gpu.run(cases.path, cases.inputs)
    cases.check(run.outputs, cases.expected_outputs())
    assert op not in SLICE or run.report["devices"]


@pytest.mark.parametrize(("op", "scheme"), sorted({case[:2] for case in COMBINATIONS}))
@pytest.mark.long(
    option="--all-gpu-tests", unless=lambda op, scheme, driver: is_sliced(f"{op} {scheme}", driver)
)
def test_a_quantized_op_matches_litert(op, scheme, gpu, seed, tmp_path):
    check_op(op, scheme, f"gpu {scheme} {seed}", tmp_path, gpu.options)


@pytest.mark.parametrize("sizes", ["fixed", "dynamic"])
def test_an_onnx_node(case, sizes, gpu):
    is_refused = f"{case.name} dynamic" in onnx_node_cases.known_failures()
    options = free_sizes(case) if sizes == "dynamic" and not is_refused else []
    case.check(gpu.run(case.path, case.load("input"), *options).outputs)


@pytest.mark.long(option="--all-gpu-tests")
def test_the_driver_conforms(gpu):
    assert_conforms(gpu.devices)


def test_a_missing_device_is_a_reported_fallback(gpu, golden):
    gpu.set_options(index=99)
    model = golden("anomaly_autoencoder_int8")
    (step,) = checked_report(model, model.path, *gpu.options)["steps"]
    assert re.search("(OpenCL|Vulkan) has no device 99|CUDA cannot find the device", step["cause"])


@NEEDS_CUDA
@pytest.mark.parametrize("driver", ["cuda"])
@pytest.mark.parametrize("place", [("--in-process",), ()], ids=["in_process", "isolated"])
def test_a_real_kernel_fault_falls_back(place, gpu, golden, compiled, tmp_path):
    model = golden("resnet8_f32")
    library = compiled(model.path, *gpu.options).read_bytes()

    def read_from_nowhere(load):
        return b"mov.b64 %s, 64;".ljust(len(load[0]) - len(load[1]) + 2) % load[1]

    first_input = rb"ld\.param\.[bu]64\s+(%\w+), \[k0_param_0\];"
    damaged, count = re.subn(first_input, read_from_nowhere, library)
    assert (count, len(damaged)) == (1, len(library))
    (tmp_path / "m.so").write_bytes(damaged)
    (step,) = checked_report(model, tmp_path / "m.so", *place)["steps"]
    assert step["ran_on"] == "cpu"
    assert "CUDA_ERROR_ILLEGAL_ADDRESS" in step["cause"]
