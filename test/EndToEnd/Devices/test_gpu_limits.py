"""The drivers ask a device what it can do, and keep to that."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import pytest

from Devices.gpus import Gpu
from Models.test_goldens import checked_report
from support import onnx_text, tools
from support.goldens import GoldenModel

Golden = Callable[[str], GoldenModel]
Compiled = Callable[..., Path]


@pytest.mark.parametrize(
    ("driver", "device", "cause"),
    [
        ("vulkan", "few_threads", "128 threads in a group, and the device allows 64"),
        ("vulkan", "little_shared", "bytes of shared memory, and the device allows 1024"),
        ("vulkan", "few_buffers", "buffers for a kernel, and the device allows 2"),
        ("vulkan", "short_range", "bytes in a tensor, and the device allows 40"),
        ("vulkan", "few_allocations", "2 allocations, and the device allows 1"),
        ("vulkan", "old", "it finds 0 of version 1.1 or later"),
        ("opencl", "few_threads", "256 threads in a group, and the device allows 64"),
        ("opencl", "little_shared", "bytes of shared memory, and the device allows 1024"),
        ("opencl", "few_buffers", "bytes of arguments for a kernel, and the device allows 32"),
    ],
)
def test_a_step_past_a_limit_falls_back(
    device: str, cause: str, gpu: Gpu, golden: Golden, compiled: Compiled
) -> None:
    gpu.pretend(device)
    model = golden("anomaly_autoencoder_int8")
    (step,) = checked_report(model, compiled(model.path, *gpu.options))["steps"]
    assert step["ran_on"] == "cpu"
    assert cause in step["cause"]


@pytest.mark.parametrize("driver", ["vulkan", "opencl"])
def test_weights_are_spread_over_buffers_that_the_device_allows(gpu: Gpu, tmp_path: Path) -> None:
    gpu.pretend("small_buffers")
    text = "g (float[N, 192] x) => (float[N, 192] y) { h = MatMul(x, a) y = MatMul(h, b) }"
    a, b = onnx_text.floats(2, 192, 192) / 16
    library = gpu.build(onnx_text.write(text, tmp_path, a=a, b=b))
    x = onnx_text.floats(3, 192)
    np.testing.assert_allclose(gpu.run(library, [x]).outputs[0], x @ a @ b, 1e-4, 1e-5)
    with pytest.raises(tools.CommandError, match="needs 230400 bytes in a buffer"):
        gpu.run(library, [onnx_text.floats(300, 192)])


@pytest.mark.parametrize("driver", ["vulkan"])
@pytest.mark.parametrize("name", ["kws_dscnn_int8", "resnet8_f32", "blazeface_fp16"])
@pytest.mark.long(option="--all-gpu-tests", unless=lambda name: name != "blazeface_fp16")
def test_vulkan_needs_no_optional_feature(
    name: str, gpu: Gpu, golden: Golden, compiled: Compiled
) -> None:
    gpu.pretend("plain")
    model = golden(name)
    model.check(gpu.run(compiled(model.path, *gpu.options), model.inputs).outputs)


@pytest.mark.parametrize("driver", ["vulkan"])
def test_a_sum_over_a_group_needs_no_subgroups(gpu: Gpu, tmp_path: Path) -> None:
    gpu.pretend("plain")
    text = "g (float[3, 2000] x) => (float[3, 1] y) { y = ReduceSum(x, axes) }"
    x = np.rint(onnx_text.floats(3, 2000) * 100)
    (y,) = gpu.run(onnx_text.write(text, tmp_path, axes=onnx_text.ints([1])), [x]).outputs
    np.testing.assert_array_equal(y, x.sum(1, keepdims=True))


@pytest.mark.parametrize("driver", ["vulkan"])
def test_a_missing_feature_is_named(gpu: Gpu, tmp_path: Path) -> None:
    gpu.pretend("plain")
    path = onnx_text.save("g (int64[2] x) => (int64[2] y) { y = Neg(x) }", tmp_path)
    run = tools.run_model(gpu.build(path), [onnx_text.ints([2**40, -1])])
    assert run.outputs[0].tolist() == [-(2**40), 1]
    assert "the feature shaderInt64, which the device lacks" in run.report["steps"][0]["cause"]


@pytest.mark.parametrize("driver", ["opencl"])
def test_opencl_is_told_to_divide_exactly_where_it_can(gpu: Gpu, tmp_path: Path) -> None:
    path = onnx_text.save("g (float[1] x, float[1] y) => (float[1] z) { z = Div(x, y) }", tmp_path)
    assert gpu.run(path, list(np.float32([[6], [3]]))).outputs == [2]
    (options,) = gpu.logged("options")
    assert ("-cl-fp32-correctly-rounded-divide-sqrt" in options) == ("EXACT_DIVISION" in options)
    assert "EXACT_DIVISION" in options or Path("/dev/dri").exists()


@pytest.mark.parametrize("driver", ["opencl"])
def test_opencl_hears_of_any_kernel_that_fails(
    gpu: Gpu, golden: Golden, compiled: Compiled
) -> None:
    gpu.pretend("first_kernel_fails")
    model = golden("resnet8_f32")
    library = compiled(model.path, *gpu.options)
    (step,) = checked_report(model, library, "--repeat=2", "--no-result-checks")["steps"]
    assert step["ran_on"] == "cpu"
    assert "cannot finish the kernels: error -14" in step["cause"]
    assert gpu.calls()["clCreateContext"] == 2


@pytest.mark.parametrize("driver", ["opencl"])
def test_a_payload_of_the_first_version_runs_unless_it_is_damaged(gpu: Gpu, tmp_path: Path) -> None:
    source = Path(__file__).with_name("first_gpu_payload.c")
    lines = tools.command(tools.link_program(tmp_path / "program", source)).splitlines()
    assert lines == ["12 23 34", *["the payload is damaged"] * 3]


@pytest.mark.parametrize("driver", ["vulkan"])
@pytest.mark.parametrize("device", ["", "plain"])
def test_a_kernel_reads_back_the_bytes_that_it_wrote(device: str, gpu: Gpu, tmp_path: Path) -> None:
    gpu.pretend(device)
    text = """g (float[5, 67] x) => (int8[5, 67] bytes, int8[5, 1] most) <int64[1] axes = {1}> {
      bytes = Cast <to = 3> (x)
      most = ReduceMax(bytes, axes) }"""
    x = np.rint(onnx_text.floats(5, 67) * 20)
    outputs = gpu.run(onnx_text.save(text, tmp_path), [x]).outputs
    onnx_text.assert_same(outputs, [np.int8(x), np.int8(x.max(1, keepdims=True))])
    assert gpu.calls()["vkCreateComputePipelines"] == 1
