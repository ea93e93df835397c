"""One operation on seeded tensors, held to its formula at the conformance cases' tolerances."""

from dataclasses import dataclass

import numpy as np

from NNAPI.nnapi_cases import HALF_TOLERANCE
from NNAPI.nnapi_client import compile_graph, execute
from support import goldens, nnapi
from support.nnapi_graphs import TENSOR_TYPES, Graph, Operand

FLOATS = ["float32", "float16"]
ALL_KINDS = [*FLOATS, "uint8", "int8"]


@dataclass(frozen=True)
class Encoding:
    """A scale of 0 is for numbers that are stored as they are."""

    name: str
    scale: float = 0
    zero_point: int = 0

    def store(self, values):
        dtype = np.dtype(nnapi.DTYPES[nnapi.to_code(self.name)])
        if not self.scale:
            return np.array(values, dtype, order="C")
        limits = np.iinfo(dtype)
        steps = np.round(values / self.scale) + self.zero_point
        return np.clip(steps, limits.min, limits.max).astype(dtype, order="C")

    def load(self, stored):
        return (stored.astype(np.float64) - self.zero_point) * (self.scale or 1)

    def fields(self):
        return {"kind": self.name, "scale": self.scale, "zero_point": self.zero_point}


INDICES = Encoding("TENSOR_INT32")


@dataclass(frozen=True)
class Tensor(Operand):
    """`values` are the real ones, after rounding to the encoding."""

    values: np.ndarray
    encoding: Encoding


class Trial:
    def __init__(self, library, kind, random):
        self.library, self.kind, self.random = library, kind, random
        self.is_quantized = kind not in FLOATS
        self.graph, self.inputs = Graph(), []

    def size(self, least, most, count=None):
        return np.array(self.random.integers(least, most + 1, count)).tolist()

    def flag(self):
        return bool(self.random.integers(2))

    def choose(self, *options):
        return options[self.random.integers(len(options))]

    def encoding_for(self, values):
        if not self.is_quantized:
            return Encoding(TENSOR_TYPES[self.kind])
        least, most = np.min(values, initial=0), np.max(values, initial=0.1)
        scale = float(np.float32((most - least) / 255))
        zero_point = round(-least / scale) + np.iinfo(self.kind).min
        return Encoding(TENSOR_TYPES[self.kind], scale, zero_point)

    def box_encoding(self, name="TENSOR_QUANT16_ASYMM"):
        return Encoding(name, 0.125) if self.is_quantized else Encoding(TENSOR_TYPES[self.kind])

    def tensor(self, values, encoding=None, **more):
        """It is a constant or an input, by chance."""
        encoding = encoding or self.encoding_for(values)
        stored = encoding.store(values)
        if self.flag():
            operand = self.graph.constant(stored, **encoding.fields(), **more)
        else:
            operand = self.graph.input(stored.shape, **encoding.fields(), **more)
            self.inputs.append(stored)
        return Tensor(operand.index, encoding.load(stored), encoding)

    def uniform(self, *shape, bound=1):
        return self.tensor(self.random.uniform(-bound, bound, shape))

    def image(self, values, is_nchw):
        """`values` are NHWC, and so are the result's."""
        if not is_nchw:
            return self.tensor(values)
        turned = self.tensor(values.transpose(0, 3, 1, 2))
        return Tensor(turned.index, turned.values.transpose(0, 2, 3, 1), turned.encoding)

    def real(self, value):
        """A scalar, of the width that goes with the tensors."""
        name = "FLOAT16" if self.kind == "float16" else "FLOAT32"
        return self.graph.constant(np.array(value), name)

    def check(self, operation, inputs, expected, encodings=None):
        """An input may also be None, for omitted, or a float. So may an encoding, for any."""
        encodings = [
            encoding or self.encoding_for(values)
            for values, encoding in zip(expected, encodings or [None] * len(expected), strict=True)
        ]
        wanted = [each.store(values) for each, values in zip(encodings, expected, strict=True)]
        outputs = [
            self.graph.output(self.choose(stored.shape, [0] * stored.ndim, []), **each.fields())
            for each, stored in zip(encodings, wanted, strict=True)
        ]
        self.graph.op(operation, [self._operand(each) for each in inputs], *outputs)
        compilation = compile_graph(self.library, self.graph)
        actual = execute(compilation, self.inputs, *[each.dtype for each in wanted])
        for index, encoding in enumerate(encodings):
            tolerances = (
                (int(encoding.scale > 0), 0)
                if "FLOAT" not in encoding.name
                else (HALF_TOLERANCE, HALF_TOLERANCE)
                if self.kind == "float16"
                else (1e-5, 5 * 2.0**-23)
            )
            goldens.assert_close(actual[index], wanted[index], *tolerances, f"output {index}")

    def _operand(self, value):
        if value is None:
            return self.graph.omitted(self.kind)
        return self.real(value) if isinstance(value, float) else value


def in_layout(image, is_nchw):
    return image.transpose(0, 3, 1, 2) if is_nchw else image


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def activate(x, code):
    if code in (4, 6):
        return np.tanh(x) if code == 4 else sigmoid(x)
    return np.clip(x, *[(-np.inf, np.inf), (0, np.inf), (-1, 1), (0, 6)][code])
