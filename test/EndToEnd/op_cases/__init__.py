"""Seeded test cases for each TFLite op. A generator adds one case to a model that holds several."""

from op_cases import conversion, convolution, elementwise, movement, reduction, resampling
from op_cases.cases import GENERATORS, write_cases

__all__ = [
    "GENERATORS",
    "conversion",
    "convolution",
    "elementwise",
    "movement",
    "reduction",
    "resampling",
    "write_cases",
]
