"""Writes many cases, of one op each, as one model, and compares its results with NumPy's."""

import itertools
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from support.goldens import assert_close


@dataclass(frozen=True)
class Operand:
    values: np.ndarray
    is_constant: bool = False
    # The scale and the zero point of a quantised type.
    encoding: tuple[float, int] | None = None

    def constant(self):
        return replace(self, is_constant=True)

    def real(self):
        if not self.encoding:
            return self.values.astype(np.float64 if self.values.dtype.kind == "f" else np.int64)
        scale, zero_point = self.encoding
        return (self.values.astype(np.float64) - zero_point) * scale

    def describe_element(self):
        kind, bits = self.values.dtype.kind, 8 * self.values.itemsize
        if self.encoding:
            return f"!quant.uniform<{kind}{bits}:f32, {self.encoding[0]:.17e}:{self.encoding[1]}>"
        return f"{kind.replace('u', 'ui')}{bits}"

    def describe_type(self, sizes=None):
        """A size may be a symbol, or "?" for one that the compiler must work out."""
        sizes = self.values.shape if sizes is None else sizes
        symbols = [size for size in sizes if str(size).startswith("s")]
        shape = "".join("?x" if size in symbols else f"{size}x" for size in sizes)
        encoding = f", #nn.dims<{', '.join(symbols)}>" if symbols else ""
        return f"tensor<{shape}{self.describe_element()}{encoding}>"


@dataclass(frozen=True)
class Case:
    """An op, with `%` for its operands, and those operands for each run.

    A size that differs between the runs is dynamic. `result` is any tensor of the result's type.
    With `has_residual`, the last operand is not the op's, but is added in its epilogue.
    """

    op: str
    runs: list[list[Operand]]
    reference: Callable[..., np.ndarray]
    result: Operand
    # As a share of the greatest result. Most cases are chosen so that nothing rounds.
    tolerance: float = 0
    has_residual: bool = False

    def expect(self, operands):
        real = [operand.real() for operand in operands]
        values = (
            self.reference(*real[:-1]) + real[-1] if self.has_residual else self.reference(*real)
        )
        dtype = self.result.values.dtype
        if self.result.encoding:
            scale, zero_point = self.result.encoding
            limits = np.iinfo(dtype)
            values = np.clip(np.rint(values / scale) + zero_point, limits.min, limits.max)
        return np.asarray(values).astype(dtype)

    def check(self, operands, actual):
        expected = self.expect(operands)
        tensors = ", ".join(operand.describe_type() for operand in operands)
        atol = self.tolerance * np.abs(expected).max(initial=0) if self.tolerance else 0
        assert_close(actual, expected, atol, 0, f"{self.op} of {tensors}")


class Model:
    def __init__(self, cases):
        self.cases, self.arguments, self.body, self.symbols = cases, [], [], {}
        results = [self.add_case(number, case) for number, case in enumerate(cases)]
        names, types = (", ".join(each) for each in zip(*results, strict=True))
        lines = [f"func.func @main({', '.join(self.arguments)}) -> ({types}) {{"]
        self.text = "\n".join([*lines, *self.body, f"return {names} : {types}", "}"])

    def add_case(self, number, case):
        operands = [self.add_operand(number, each) for each in zip(*case.runs, strict=True)]
        shape = case.expect(case.runs[0]).shape
        result = case.result.describe_type(["?"] * len(shape) if len(case.runs) > 1 else shape)
        if not case.has_residual:
            return self.add_op(case.op, operands, result)
        return self.add_op(
            "nn.add %", [self.add_op(case.op, operands[:-1], result), operands[-1]], result
        )

    def add_op(self, op, operands, result):
        names, types = (", ".join(each) for each in zip(*operands, strict=True))
        name = f"%y{len(self.body)}"
        self.body.append(f"{name} = {op.replace('%', names)} : ({types}) -> {result}")
        return name, result

    def add_operand(self, number, runs):
        first = runs[0]
        if first.is_constant:
            name, kind = f"%w{len(self.body)}", first.describe_type()
            signless = Operand(first.values).describe_type().replace("ui", "i")
            stored = f"{signless} -> " if first.encoding else ""
            data = first.values.tobytes().hex()
            self.body.append(f'{name} = nn.constant dense<"0x{data}"> : {stored}{kind}')
            return name, kind
        # A case's axes share a symbol if they are equal in every run.
        sizes = [
            self.symbols.setdefault((number, each), f"s{len(self.symbols)}")
            if len(set(each)) > 1
            else each[0]
            for each in zip(*(run.values.shape for run in runs), strict=True)
        ]
        name, kind = f"%x{len(self.arguments)}", first.describe_type(sizes)
        self.arguments.append(f"{name}: {kind}")
        return name, kind

    def check(self, run, count=None):
        """`run` takes the inputs and gives the outputs. Cases with fewer runs begin again."""
        count = count or max(len(case.runs) for case in self.cases)
        rounds = zip(*(itertools.cycle(case.runs) for case in self.cases), strict=True)
        for operands in itertools.islice(rounds, count):
            outputs = run([x.values for each in operands for x in each if not x.is_constant])
            for case, own, actual in zip(self.cases, operands, outputs, strict=True):
                case.check(own, actual)
