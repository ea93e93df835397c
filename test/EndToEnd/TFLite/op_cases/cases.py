import random

import numpy as np

from support import litert
from support.goldens import assert_close
from support.tflite_writer import Model, Tensor, schema
from TFLite.op_cases.element_types import types_of

GENERATORS = {}

# Around the multiples of every vector width and tile size.
CHANNELS = [1, 2, 3, 4, 5, 7, 8, 9, 12, 15, 16, 17, 23, 24, 25, 31, 32, 33, 40, 49]


def generates(*ops, count=6):
    """Registers a function that adds one case of any of `ops` to a Cases."""

    def register(function):
        GENERATORS.update(dict.fromkeys(ops, (function, count)))
        return function

    return register


def write_cases(op, seed, path, only_float32=False, most=None):
    """If `most` leaves cases out, the first and the last, of another type, stay."""
    function, count = GENERATORS[op]
    cases = Cases(op, seed, path)
    types = [cases.dtype] * count if only_float32 else types_of(op, count)
    for dtype in types[:-1][: most and most - 1] + types[-1:]:
        cases.dtype = dtype
        function(cases)
    cases.model.save(path)
    return cases


def ints(values):
    return np.array(values, np.int32)


def indices(c, values):
    return np.array(values, c.choice([np.int32, np.int64]))


def type_code(dtype):
    return getattr(schema.TensorType, np.dtype(dtype).name.upper())


class Cases(random.Random):
    """A model under construction, with its inputs and a description of each output."""

    def __init__(self, op, seed, path):
        super().__init__(f"{op} {seed}")
        self.op = op
        self.path = path
        # The kernels to compare with, where the plainest ones are known to be wrong.
        self.kernels = None
        # Of the data in the case that is being added, and by default of its results.
        self.dtype = np.dtype(np.float32)
        self.model = Model()
        self.graph = self.model.add_graph()
        self.inputs = []
        self.descriptions = []

    def expected_outputs(self):
        if self.kernels:
            return litert.Session(self.path, self.kernels).run(self.inputs)
        return litert.expected_outputs(self.path, self.inputs)

    def check(self, actual, expected):
        for ours, theirs, description in zip(actual, expected, self.descriptions, strict=True):
            assert np.isfinite(theirs).all(), description
            if theirs.dtype.kind in "biu":
                np.testing.assert_array_equal(ours, theirs, err_msg=description, strict=True)
                continue
            # The rule that gives the pretrained float models their tolerances.
            atol = max(5e-5 * float(np.abs(theirs).max(initial=0)), 1e-6)
            assert_close(ours, theirs, atol, rtol=1e-4, what=description)

    def flag(self):
        return self.random() < 0.5

    def channels(self):
        return self.choice(CHANNELS)

    def shape(self, min_rank=1, max_rank=4):
        rank = self.randint(min_rank, max_rank)
        return [self.randint(1, 5) for _ in range(rank - 1)] + [self.channels()] * (rank > 0)

    def image(self, min_size=1):
        sizes = [self.randint(min_size, min_size + 14) for _ in range(2)]
        return [self.choice([1, 1, 2]), *sizes, self.channels()]

    def axis(self, rank):
        """Counted from either end."""
        return self.randrange(-rank, rank)

    def activation(self):
        if self.dtype.kind in "cu" or (self.dtype.kind == "i" and self.dtype.itemsize < 4):
            # LiteRT would take the bounds from a scale, or has no proper ones for the type.
            return schema.ActivationFunctionType.NONE
        names = ["NONE", "RELU", "RELU_N1_TO_1", "RELU6"]
        return getattr(schema.ActivationFunctionType, self.choice(names))

    def padding(self):
        return self.choice([schema.Padding.SAME, schema.Padding.VALID])

    def values(self, shape, low=-2.0, high=2.0):
        """Integers span 25 times the range, as far as their type allows."""
        generator = np.random.default_rng(self.getrandbits(64))
        real = generator.uniform(low, high, shape)
        if self.dtype.kind == "b":
            real = real > (low + high) / 2
        elif self.dtype.kind == "c":
            real = real + 1j * generator.uniform(low, high, shape)
        elif self.dtype.kind in "iu":
            # Unsigned ones wrap around, and so have their top bit set.
            real = np.round(25 * real).astype(np.int64)
        return np.asarray(real).astype(self.dtype)

    def positions(self, shape, size):
        """Indices into an axis of `size`, in a list."""
        return np.random.default_rng(self.getrandbits(64)).integers(size, size=shape).tolist()

    def operand(self, values):
        """Mostly an input, and sometimes a constant."""
        return values if self.random() < 0.25 else self.feed(values)

    def feed(self, values):
        self.inputs.append(values)
        return self.graph.input(values.shape, values.dtype)

    def input(self, shape, low=-2.0, high=2.0):
        return self.feed(self.values(shape, low, high))

    def weights(self, shape):
        """Mostly a constant, and sometimes computed by the caller."""
        return self.input(shape) if self.random() < 0.2 else self.values(shape)

    def add(self, inputs, options=None, results=1, op=None, types=None):
        """Adds the op under test, with its results as outputs of the model."""
        outputs = [self.graph.tensor(dtype=dtype) for dtype in types or [self.dtype] * results]
        self.graph.add_op(op or self.op, inputs, outputs, options)
        self.graph.output(*outputs)
        operands = ", ".join(map(_describe, inputs))
        settings = getattr(options, "__dict__", options)
        self.descriptions += [f"{self.dtype} {op or self.op}({operands}) {settings}"] * len(outputs)


def _describe(operand):
    if isinstance(operand, Tensor):
        return f"tensor{operand.table.shape}"
    if operand is None or (operand.dtype.kind == "i" and operand.size <= 16):
        return str(np.array(operand).tolist())
    return f"constant{list(operand.shape)}"
