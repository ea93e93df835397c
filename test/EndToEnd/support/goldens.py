"""The pretrained models and their golden outputs, in $NN_TEST_DATA or else in ../shared."""

import json
import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from support import REPOSITORY, Array

TEST_DATA = Path(os.environ.get("NN_TEST_DATA", REPOSITORY.parent / "shared")).resolve()
MANIFEST = TEST_DATA / "models/manifest.json"
MISSING_DATA = f"{MANIFEST} does not exist; set NN_TEST_DATA to the folder that holds models/"


def assert_close(actual: Array, expected: Array, atol: float, rtol: float, what: str) -> None:
    """Requires equal shapes and types, and that |actual - expected| <= atol + rtol |expected|."""
    if (actual.dtype, actual.shape) != (expected.dtype, expected.shape):
        raise AssertionError(
            f"{what} is {actual.dtype}{actual.shape}, not {expected.dtype}{expected.shape}"
        )
    # Differences of unsigned integers would wrap.
    wide = np.result_type(expected, np.float64)
    np.testing.assert_allclose(actual.astype(wide), expected.astype(wide), rtol, atol, err_msg=what)


def model_names() -> list[str]:
    """The models that have golden outputs."""
    return [entry["name"] for entry in json.loads(MANIFEST.read_text()) if entry["golden"]]


class GoldenModel:
    def __init__(self, name: str) -> None:
        self.name = name
        self.entry = {entry["name"]: entry for entry in json.loads(MANIFEST.read_text())}[name]
        self.path: Path = MANIFEST.parent / self.entry["file"]
        self.inputs = self._load("input")
        self.outputs = self._load("output")

    def _load(self, kind: str) -> list[Array]:
        count = len(self.entry[f"{kind}s"])
        return [np.load(self.path.parent / f"{kind}_{index}.npy") for index in range(count)]

    def keep_compared(self, outputs: Sequence[Array]) -> list[Array]:
        """Of some outputs, the manifest compares only a part."""
        kept = []
        for actual, golden, port in zip(outputs, self.outputs, self.entry["outputs"], strict=True):
            ranges = port.get("compare") if actual.shape == golden.shape else None
            kept.append(actual[tuple(slice(*each) for each in ranges)] if ranges else actual)
        return kept

    def check(self, outputs: Sequence[Array]) -> None:
        """Raises AssertionError unless `outputs` are within the manifest's tolerances."""
        pairs = zip(self.keep_compared(outputs), self.keep_compared(self.outputs), strict=True)
        for index, (actual, golden) in enumerate(pairs):
            what = f"output {index} of {self.name}"
            assert_close(actual, golden, self.entry["atol"][index], self.entry["rtol"], what)
