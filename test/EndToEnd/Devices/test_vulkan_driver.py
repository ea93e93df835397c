"""How the Vulkan driver uses its device, and what it does when that fails."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pytest

from Devices.gpus import Gpu
from support import REPOSITORY, onnx_text, packages, tools
from support.onnx_text import floats
from support.runtime import FAULTS, Runtime

OUT_OF_DEVICE_MEMORY, DEVICE_LOST = -2, -4
# The sum stays on the CPU, so there are three steps.
SPLIT = """g (float[40, 30] x) => (float[40, 30] y) <int64 axis = {0}> {
  a = Abs(x) b = CumSum(a, axis) y = Neg(b) }"""

Run = Callable[..., dict[str, Any]]


@pytest.fixture
def driver() -> str:
    return "vulkan"


@pytest.fixture
def run(gpu: Gpu, made_once: Callable[..., Path], compiled: Callable[..., Path]) -> Run:
    """Checks the outputs, and gives the report. The log then has only this run's calls."""
    folder = made_once("vulkan-split", lambda to: (to.mkdir(), onnx_text.save(SPLIT, to)))
    library, x = compiled(folder / "model.onnx", *gpu.options), np.rint(floats(40, 30) * 9)

    def run_with(*options: tools.Argument) -> dict[str, Any]:
        assert gpu.logged("message") == []
        gpu.log.write_text("")
        result = tools.run_model(library, [x], *options)
        np.testing.assert_array_equal(result.outputs[0], -np.abs(x).cumsum(0))
        return result.report

    return run_with


def places(report: dict[str, Any]) -> list[str]:
    return [step["ran_on"] for step in report["steps"]]


def test_the_validation_layer_is_heard(run: Run, gpu: Gpu) -> None:
    gpu.pretend("leaky")
    run("--in-process")
    (message,) = gpu.logged("message")
    assert "VkFence" in message
    gpu.log.write_text("")


def test_a_steady_run_only_submits(run: Run, gpu: Gpu) -> None:
    assert places(run("--no-fallback")) == ["gpu", "cpu", "gpu"]
    once = gpu.calls()
    run("--no-fallback", "--repeat=5")
    more = gpu.calls() - once
    if not once["vkCmdCopyBuffer"]:
        assert more == {"vkQueueSubmit": 8, "vkWaitForFences": 8}
    assert not more.keys() & {"vkAllocateMemory", "vkAllocateDescriptorSets"}


def test_a_cards_memory_is_reached_in_pieces(gpu: Gpu, tmp_path: Path) -> None:
    gpu.pretend("card")
    path = onnx_text.save("g (float[1100000] x) => (float[1100000] y) { y = Neg(x) }", tmp_path)
    np.testing.assert_array_equal(gpu.run(path, [floats(1100000)]).outputs[0], -floats(1100000))
    assert (gpu.calls()["vkCmdCopyBuffer"], gpu.calls()["vkMapMemory"]) == (4, 1)


def test_a_new_size_compiles_nothing(gpu: Gpu, runtime: Runtime, tmp_path: Path) -> None:
    path = onnx_text.save("g (float[N] x) => (float[N] y) { y = Neg(x) }", tmp_path)
    execution = gpu.start(runtime, gpu.build(path))
    for length in 1000, 3, 1000, 3, 0, 5000:
        np.testing.assert_array_equal(execution.run([floats(length)])[0], -floats(length))
    assert gpu.calls()["vkCreateComputePipelines"] == 1
    assert gpu.calls()["vkAllocateDescriptorSets"] == 3


def test_the_cache_serves_only_its_own_device(run: Run, gpu: Gpu, tmp_path: Path) -> None:
    for device, outcome in ("", "stored"), ("", "hit"), ("other", "stored"), ("other", "hit"):
        gpu.pretend(device)
        assert run("--no-fallback", "--cache-dir", tmp_path)["steps"][0]["cache"] == outcome


@pytest.mark.parametrize("step", [0, 2])
@pytest.mark.parametrize("fault", sorted(FAULTS.keys() - {"none"}))
def test_each_fault_gives_the_right_answer(fault: str, step: int, run: Run) -> None:
    report = run("--fault", f"{fault}@{step}")
    assert report["fallback"] != "none"
    assert any(each["cause"] for each in report["steps"])


@pytest.mark.parametrize(
    "failing",
    """vkCreateInstance vkCreateDevice vkCreateFence vkCreatePipelineCache
    vkCreateDescriptorSetLayout vkCreatePipelineLayout vkCreateShaderModule
    vkCreateComputePipelines vkCreateBuffer vkAllocateMemory vkBindBufferMemory vkMapMemory
    vkCreateDescriptorPool vkCreateCommandPool vkAllocateCommandBuffers vkBeginCommandBuffer
    vkAllocateDescriptorSets vkEndCommandBuffer vkQueueSubmit""".split(),  # noqa: SIM905
)
def test_each_error_falls_back_and_leaks_nothing(failing: str, run: Run, gpu: Gpu) -> None:
    """The validation layer reports any object that outlives its device."""
    gpu.fail(failing, OUT_OF_DEVICE_MEMORY)
    report = run("--in-process")
    assert set(places(report)) == {"cpu"}
    assert any("VK_ERROR_OUT_OF_DEVICE_MEMORY" in (step["cause"] or "") for step in report["steps"])


@pytest.mark.parametrize("place", [("--in-process",), ()], ids=["in_process", "isolated"])
@pytest.mark.parametrize("failing", ["vkQueueSubmit", "vkWaitForFences"])
def test_a_lost_device_is_opened_again(
    failing: str, place: tuple[str, ...], run: Run, gpu: Gpu
) -> None:
    gpu.fail(failing, DEVICE_LOST)
    report = run("--repeat=2", *place)
    assert set(places(report)) == {"cpu"}
    assert any("VK_ERROR_DEVICE_LOST" in (step["cause"] or "") for step in report["steps"])
    assert gpu.calls()["vkCreateDevice"] == 2


@pytest.mark.parametrize(("device", "place"), [("", "cpu"), ("card", "gpu")])
def test_software_can_be_left_out(device: str, place: str, gpu: Gpu, tmp_path: Path) -> None:
    if Path("/dev/dri").exists() or Path("/dev/nvidiactl").exists():
        pytest.skip("the machine has a GPU")
    gpu.pretend(device)
    gpu.set_options(software=False)
    path = onnx_text.save("g (float[2] x) => (float[2] y) { y = Neg(x) }", tmp_path)
    assert places(tools.run_model(gpu.build(path), [floats(2)]).report) == [place]


def check_structs(folder: Path, *flags: str, without: str = "Head") -> None:
    packages.need_debians("Vulkan headers")
    header = REPOSITORY / "lib/Runtime/Drivers/Vulkan/VulkanTypes.h"
    found = re.findall(r"^struct (?:alignas\S+ )?(\w+) {", header.read_text(), re.M)
    names = [name for name in found if not re.search(without, name)]
    assert len(names) > 35
    (source := folder / "sizes.cpp").write_text(
        f'#include <vulkan/vulkan.h>\n#include "{header}"\n'
        + "".join(
            f"static_assert(sizeof(nn::runtime::vulkan::{x}) == sizeof(Vk{x}));" for x in names
        )
    )
    tools.command("c++", "-std=c++20", "-fsyntax-only", *flags, source)


def test_our_structs_are_as_large_as_vulkans(tmp_path: Path) -> None:
    # Debian's headers are older than cooperative matrices.
    check_structs(tmp_path, without="Head|Cooperative")
