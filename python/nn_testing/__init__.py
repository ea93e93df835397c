"""What the tests, examples and benchmarks share. It is no part of the product."""

from pathlib import Path
from typing import Any

from numpy.typing import NDArray

Array = NDArray[Any]

REPOSITORY = Path(__file__).resolve().parents[2]
