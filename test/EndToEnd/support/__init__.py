"""What the tests, examples and benchmarks share. It is no part of the product."""

from pathlib import Path
from typing import Any

from numpy.typing import NDArray

Array = NDArray[Any]

REPOSITORY = Path(__file__).resolve().parents[3]
# Small Keras models, as TensorFlow's converter writes them.
CONVERTED = REPOSITORY / "test/EndToEnd/converted"
