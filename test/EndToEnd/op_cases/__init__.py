"""Seeded test cases for each TFLite op. A generator adds one case to a model that holds several."""

from op_cases import (
    construction,
    conversion,
    convolution,
    detection,
    elementwise,
    indexing,
    movement,
    reduction,
    resampling,
    volume,
)
from op_cases.cases import GENERATORS, write_cases

__all__ = [
    "GENERATORS",
    "construction",
    "conversion",
    "convolution",
    "detection",
    "elementwise",
    "indexing",
    "movement",
    "reduction",
    "resampling",
    "volume",
    "write_cases",
]
