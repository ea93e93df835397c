from collections.abc import Callable, Iterator
from pathlib import Path

import pytest

from Devices import gpus


@pytest.fixture(params=gpus.DRIVERS)
def driver(request: pytest.FixtureRequest) -> str:
    return str(request.param)


@pytest.fixture
def gpu(
    driver: str, made_once: Callable[..., Path], tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> Iterator[gpus.Gpu]:
    """Any message of Vulkan's validation layer fails the test."""
    own = gpus.Gpu(driver, made_once("shims", gpus.build_shims), tmp_path / "gpu.log", monkeypatch)
    yield own
    assert own.logged("message") == []
