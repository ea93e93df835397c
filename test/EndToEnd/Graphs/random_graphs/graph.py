"""A graph grows a node at a time, and the format's own runtime computes each at once.

So shapes and values are always known, and a node that the peer refuses is left out. Each value also
has two twins, to which every inexact node adds an error of NOISE times its largest result, with
opposite signs. How far the twins end up from the value is its tolerance. A node that amplifies
their errors, as a comparison of near-equal numbers does, has no one right answer and is left out.
"""

import contextlib
import json
import random
from dataclasses import dataclass

import numpy as np

NOISE = 1e-5
MAX_AMPLIFIED = 2e-3
MAX_ELEMENTS = 40_000
SIZES = [1, 1, 2, 2, 3, 3, 4, 5, 6, 7, 8, 9, 13, 16, 17, 24, 33]
SIM_OPS = """conv2d depthwise_conv2d transpose_conv2d matmul add sub mul div max min clamp reshape
    transpose slice concat pad reduce softmax max_pool2d avg_pool2d gather select compare cast exp
    tanh sigmoid resize broadcast quantize dequantize""".split()  # noqa: SIM905


class Unfit(Exception):
    """The node cannot join this graph."""


@dataclass(eq=False)
class Tensor:
    name: str
    # For each of two runs: the value and its twins.
    runs: list
    # Of an input: a name for each dynamic size.
    declared: list | None = None
    quantization: object = None

    @property
    def shape(self):
        return list(self.runs[0][0].shape)

    @property
    def rank(self):
        return len(self.shape)

    @property
    def dtype(self):
        return self.runs[0][0].dtype

    def is_finite(self):
        return all(np.isfinite(values[0]).all() for values in self.runs)

    def least(self, axis):
        return min(values[0].shape[axis] for values in self.runs)

    def fixed(self, axis):
        require(len({values[0].shape[axis] for values in self.runs}) == 1)
        return self.shape[axis]


@dataclass
class Node:
    op: str
    # A Tensor, an array for a constant, or None.
    inputs: list
    settings: dict
    outputs: list


def require(condition):
    if not condition:
        raise Unfit


def require_elements(tensor):
    require(all(run[0].size for run in tensor.runs))


def recipes():
    """A list, and a decorator that puts a function into it `weight` times."""
    chosen = []
    return chosen, lambda weight=1: lambda function: chosen.extend([function] * weight) or function


def largest(values):
    return float(np.abs(values[np.isfinite(values)]).max(initial=0))


def spread(values):
    """How far the twins lie from the value, or infinity if they differ in kind."""
    value, *twins = values
    distances = [0.0]
    for twin in twins:
        if value.shape != twin.shape:
            return np.inf
        varies = np.isfinite(value) & (value.dtype.kind == "f")
        if not np.array_equal(value[~varies], twin[~varies], equal_nan=True):
            return np.inf
        distances.append(
            np.abs(np.subtract(value[varies], twin[varies], dtype="f8")).max(initial=0)
        )
    return np.max(distances)


def add_error(values, error):
    """With its signs turned if they would cancel the earlier errors, as on a scalar they can."""
    value, above, below = values
    for signed in error, -error:
        values[1:] = [np.asarray(each, value.dtype) for each in (above + signed, below - signed)]
        if spread(values) >= 0.9 * np.abs(error).max(initial=0):
            return


class Graph(random.Random):
    """A subclass has RECIPES, each of which adds a few nodes, and `load` and `save`."""

    def __init__(self, seed):
        super().__init__(f"{type(self).__name__} {seed}")
        self.numbers = np.random.default_rng(self.getrandbits(64))
        self.inputs, self.nodes, self.tensors = [], [], []
        self.has_special_values = self.chance(0.25)
        self.dynamic_share = self.choice([0, 0, 0.3, 0.7])
        self.sizes = {}
        wanted = self.randint(4, 16)
        while len(self.nodes) < wanted:
            if not self.inputs or self.chance(0.02):
                self.add_random_input()
            with contextlib.suppress(Unfit):
                self.choice(self.RECIPES)(self)
        read = {id(each) for node in self.nodes for each in node.inputs}
        results = [each for node in self.nodes for each in node.outputs]
        self.outputs = [each for each in results if id(each) not in read or self.chance(0.1)]

    def chance(self, probability):
        return self.random() < probability

    def flag(self):
        return self.randrange(2)

    def axis(self, tensor):
        return self.randrange(-tensor.rank, tensor.rank)

    def values(self, shape, dtype=np.float32, scale=1.0):
        real = self.numbers.standard_normal(shape) * scale
        if np.dtype(dtype).kind == "b":
            return np.asarray(real > 0)
        return np.asarray(real if np.dtype(dtype).kind == "f" else real * 9).astype(dtype)

    def add_random_input(self):
        declared = []
        for _ in range(self.choice([1, 2, 2, 3, 3, 4, 4, 4, 4, 5])):
            size = self.choice(SIZES)
            if self.chance(self.dynamic_share):
                name = f"n{len(self.sizes)}"
                self.sizes[name] = size, self.choice([0, 1, *self.sample(SIZES, 6)])
                size = name
            declared.append(size)
        with contextlib.suppress(Unfit):
            self.add_input(declared, self.choice(self.INPUT_TYPES))

    def add_input(self, declared, dtype):
        shapes = [
            [self.sizes[each][run] if each in self.sizes else each for each in declared]
            for run in (0, 1)
        ]
        require(max(map(np.prod, shapes)) <= MAX_ELEMENTS / 4)
        runs = []
        for shape in shapes:
            value = self.values(shape, dtype)
            if self.has_special_values and value.dtype.kind == "f" and value.size:
                for _ in range(self.randint(0, 3)):
                    value.flat[self.randrange(value.size)] = self.choice(
                        [np.nan, np.inf, -np.inf, 0, -0.0]
                    )
            runs.append([value] * 3)
        tensor = Tensor(f"x{len(self.inputs)}", runs, declared)
        self.inputs.append(tensor)
        self.tensors.append(tensor)
        return tensor

    def pick(self, kinds="f", ranks=range(7), finite=False):
        """Mostly the newest tensor that fits, so that chains form."""
        fitting = [
            each
            for each in self.tensors
            if each.dtype.kind in kinds
            and each.rank in ranks
            and not each.quantization
            and (not finite or each.is_finite())
        ]
        require(fitting)
        return fitting[-1] if self.chance(0.7) else self.choice(fitting)

    def partner(self, tensor):
        """A second operand that broadcasts to the first, or the reverse."""

        def fits(other):
            pairs = [
                zip(a[0].shape[::-1], b[0].shape[::-1], strict=False)
                for a, b in zip(tensor.runs, other.runs, strict=True)
            ]
            return all(1 in pair or pair[0] == pair[1] for run in pairs for pair in run)

        alike = [
            each
            for each in self.tensors
            if each.dtype == tensor.dtype and not each.quantization and fits(each)
        ]
        if self.chance(0.5):
            return self.choice(alike)
        axes = range(self.randint(0, tensor.rank), tensor.rank)
        shape = [
            tensor.least(axis)
            if tensor.least(axis) == tensor.shape[axis] and self.chance(0.6)
            else 1
            for axis in axes
        ]
        return self.values(shape, tensor.dtype)

    def weights(self, shape, dtype, terms=1):
        """Mostly a constant."""
        if self.chance(0.1) and not self.has_special_values:
            return self.add_input(shape, dtype)
        return self.values(shape, dtype, max(terms, 1) ** -0.5)

    def add(self, op, *inputs, exact=False, finite=False, **settings):
        """With `finite`, the peer's answer to a NaN or an infinity depends on its kernel."""
        tensors = [each for each in inputs if isinstance(each, Tensor)]
        require(not finite or all(each.is_finite() for each in tensors))
        node = Node(op, list(inputs), settings, [])
        try:
            compute = self.load(node)
            runs = [
                [compute([each.runs[run][twin] for each in tensors]) for twin in range(3)]
                for run in (0, 1)
            ]
        except self.REFUSALS as refusal:
            raise Unfit from refusal
        for index in range(len(runs[0][0])):
            own = [[twin[index] for twin in run] for run in runs]
            require(own[0][0].ndim == own[1][0].ndim <= 6)
            for values in own:
                value = values[0]
                require(value.size <= MAX_ELEMENTS and largest(value.astype("f8")) < 1e6)
                require(spread(values) <= MAX_AMPLIFIED * largest(value.astype("f8")))
                if not exact and value.dtype.kind == "f":
                    error = (
                        self.numbers.choice([-1, 1], value.shape) * NOISE * max(largest(value), 0.1)
                    )
                    error *= 1e-7 if value.dtype == np.float64 else 1
                    add_error(values, error)
            node.outputs.append(
                Tensor(
                    f"t{len(self.nodes)}_{index}", own, quantization=settings.get("quantization")
                )
            )
        self.nodes.append(node)
        self.tensors += node.outputs
        return node.outputs[0]

    def split_across_sim(self, folder):
        """The options that give `sim` a random half of the ops."""
        performance = {
            name: {"time": 0.1, "power": 0.1}
            for name in ["float32", "float64", "int32", "int64", "int8", "bool"]
        }
        ops = [f"nn.{name}" for name in SIM_OPS if self.chance(0.5)]
        device = {"name": "npu", "driver": "sim", "performance": performance, "ops": ops}
        path = folder / "devices.json"
        path.write_text(json.dumps({"devices": [device]}))
        return ["--devices", path, "--policy", "per-op"]

    def check(self, run, outputs):
        for ours, tensor in zip(outputs, self.outputs, strict=True):
            values = tensor.runs[run]
            what = f"{tensor.name} in run {run}"
            np.testing.assert_allclose(
                ours, values[0], 0, spread(values), err_msg=what, strict=True
            )

    def __str__(self):
        def show(each):
            if isinstance(each, Tensor):
                return each.name
            if each is None or each.size <= 8:
                return str(np.array(each).tolist())
            return f"constant{list(each.shape)}"

        def declare(tensor):
            return f"{tensor.name}: {tensor.dtype}" + "/".join(
                str(list(run[0].shape)) for run in tensor.runs
            )

        lines = [f"{declare(each)} as {each.declared}" for each in self.inputs]
        for node in self.nodes:
            settings = {
                key: getattr(value, "__dict__", value)
                for key, value in node.settings.items()
                if not hasattr(value, "node")
            }
            results = ", ".join(map(declare, node.outputs))
            lines.append(f"{results} = {node.op}({', '.join(map(show, node.inputs))}) {settings}")
        return "\n".join(lines)
