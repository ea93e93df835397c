"""The example's model and input, for tests that need a small real model."""

import re

import numpy as np

from support import REPOSITORY, litert
from support.goldens import assert_close

FOLDER = REPOSITORY / "examples/digits"
MODEL = FOLDER / "digits.tflite"

_header = (FOLDER / "held_out_digit.h").read_text()
LABEL = int(re.search(r"a (\d) that the model was not trained on", _header)[1])
PIXELS = np.array(re.findall(r"(\d+),", _header.split("{")[1]), np.float32).reshape(1, 8, 8, 1)


def check(outputs):
    (actual,) = outputs
    (expected,) = litert.expected_outputs(MODEL, [PIXELS])
    assert_close(actual, expected, atol=1e-6, rtol=1e-4, what="probabilities")
