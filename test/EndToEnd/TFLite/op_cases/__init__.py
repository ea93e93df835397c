"""Seeded test cases for each TFLite op. A generator adds one case to a model that holds several."""

from TFLite.op_cases import (
    construction,
    control,
    conversion,
    convolution,
    detection,
    elementwise,
    indexing,
    movement,
    randomness,
    recurrent,
    reduction,
    resampling,
    structure,
    volume,
)
from TFLite.op_cases.cases import GENERATORS, write_cases

__all__ = [
    "GENERATORS",
    "construction",
    "control",
    "conversion",
    "convolution",
    "detection",
    "elementwise",
    "indexing",
    "movement",
    "randomness",
    "recurrent",
    "reduction",
    "resampling",
    "structure",
    "volume",
    "write_cases",
]
