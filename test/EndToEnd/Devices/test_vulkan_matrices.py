"""Products on cooperative matrices, which conda-forge's lavapipe has and Debian's lacks."""

import re
import struct
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pytest

from Devices.gpus import Gpu
from Devices.test_gpu_kernels import check, check_large_product, choose
from Devices.test_vulkan_driver import check_structs
from Kernels import cases
from support import tools
from support.runtime import Runtime

MESA = tools.BUILD / "mesa"
HALF = "--precision=float16"

pytestmark = [
    pytest.mark.long(option="--all-gpu-tests"),
    pytest.mark.skipif(
        not MESA.exists(), reason="scripts/test.sh --long installs it, by micromamba"
    ),
]


@pytest.fixture
def driver(monkeypatch: pytest.MonkeyPatch) -> str:
    monkeypatch.setenv("VK_DRIVER_FILES", str(MESA / "share/vulkan/icd.d/lvp_icd.x86_64.json"))
    monkeypatch.setenv("VK_LAYER_PATH", str(MESA / "share/vulkan/explicit_layer.d"))
    monkeypatch.setenv("LD_LIBRARY_PATH", str(MESA / "lib"))
    return "vulkan"


def find_shaders(library: bytes) -> Iterator[bytes]:
    function_end = 56
    for match in re.finditer(re.escape(struct.pack("<I", 0x07230203)), library):
        end, op = match.start() + 20, 0
        while op != function_end:
            op, words = struct.unpack_from("<HH", library, end)
            end += 4 * words
        yield library[match.start() : end]


@pytest.mark.parametrize("family", [cases.convolutions, cases.matrix_products])
def test_results_match_numpy(family, gpu: Gpu, runtime: Runtime, tmp_path: Path) -> None:
    check(gpu, runtime, list(choose(family, "float16", 6)), tmp_path / "m.mlir", HALF)
    assert "matrices" in gpu.logged("pipeline")


@pytest.mark.parametrize("tile", ["32x32", "64x32", "64x64"])
def test_each_tile(tile: str, gpu: Gpu, tmp_path: Path) -> None:
    check_large_product(tile, gpu, tmp_path, HALF)
    assert gpu.logged("pipeline") == ["matrices"]


@pytest.mark.parametrize("device", ["", "plain"])
def test_a_model_stays_close_to_its_goldens(device: str, gpu: Gpu, golden) -> None:
    gpu.pretend(device)
    model = golden("resnet8_f32")
    (scores,) = gpu.run(model.path, model.inputs, HALF).outputs
    np.testing.assert_allclose(scores, model.outputs[0], 1e-2, 1e-3)
    assert ("matrices" in gpu.logged("pipeline")) == (not device)


def test_the_shaders_for_larger_matrices_are_valid(gpu: Gpu, golden, tmp_path: Path) -> None:
    """No software device has matrices of 16, so those shaders cannot run here."""
    shaders = find_shaders(gpu.build(golden("resnet8_f32").path, HALF).read_bytes())
    with_matrices = [shader for shader in shaders if b"SPV_KHR_cooperative_matrix" in shader]
    assert len(with_matrices) >= 2 * 9
    for shader in with_matrices:
        (path := tmp_path / "shader.spv").write_bytes(shader)
        tools.command(MESA / "bin/spirv-val", "--target-env", "vulkan1.1", path)


def test_our_structs_are_as_large_as_vulkans(tmp_path: Path) -> None:
    check_structs(tmp_path, f"-I{MESA}/include")
