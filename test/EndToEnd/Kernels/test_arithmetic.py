"""The dialect's arithmetic on every plain type and its extremes, computed at run time and folded.

LiteRT lacks most of these types and leaves the edge cases undefined, so the expected values come
from NumPy and from Python's own integers.
"""

import itertools
import math
import operator

import numpy as np
import pytest

from support import tools

INTEGERS = [np.dtype(f"{kind}{size}") for kind in "iu" for size in (1, 2, 4, 8)]
FLOATS = [np.dtype(f"f{size}") for size in (2, 4, 8)]
PLAIN = [np.dtype(bool), *INTEGERS, *FLOATS]
COMPARISONS = ["eq", "ne", "lt", "le", "gt", "ge"]


def tensor_type(array):
    bits = 1 if array.dtype == bool else 8 * array.itemsize
    element = {"b": "i", "u": "ui"}.get(array.dtype.kind, array.dtype.kind) + str(bits)
    return "tensor<" + "x".join([*map(str, array.shape), element]) + ">"


def constant(array):
    if array.dtype == bool:
        return f"dense<{str(array.tolist()).lower()}> : {tensor_type(array)}"
    stored = tensor_type(array).replace("ui", "i")
    return f'dense<"0x{array.tobytes().hex()}"> : {stored} -> {tensor_type(array)}'


def check(cases, mode, tmp_path, rtol=0):
    """Each case is an op with `{}` for its operands, the operands, and the result."""
    inputs, arguments, lines = [], [], []
    for index, (op, operands, result) in enumerate(cases):
        names = [f"%x{index}_{n}" for n in range(len(operands))]
        for name, operand in zip(names, operands, strict=True):
            if mode == "folded":
                lines.append(f"{name} = nn.constant {constant(operand)}")
            else:
                inputs.append(operand)
                arguments.append(f"{name}: {tensor_type(operand)}")
        signature = f"({', '.join(map(tensor_type, operands))}) -> {tensor_type(result)}"
        lines.append(f"%y{index} = nn.{op.format(', '.join(names))} : {signature}")
    types = ", ".join(tensor_type(result) for *_, result in cases)
    lines.append(f"return {', '.join(f'%y{index}' for index in range(len(cases)))} : {types}")
    model = tmp_path / "model.mlir"
    body = "\n".join(lines)
    model.write_text(f"func.func @main({', '.join(arguments)}) -> ({types}) {{\n{body}\n}}")
    cpu = "native" if mode == "folded" else mode
    outputs = tools.compile_and_run(model, inputs, "--cpu", cpu).outputs
    for ours, (op, operands, expected) in zip(outputs, cases, strict=True):
        what = f"{op} on {[str(operand.dtype) for operand in operands]}"
        if rtol:
            np.testing.assert_allclose(ours, expected, rtol, err_msg=what, strict=True)
        else:
            np.testing.assert_array_equal(ours, expected, err_msg=what, strict=True)


def extremes(dtype):
    if dtype.kind == "b":
        return np.array([False, True])
    if dtype.kind == "f":
        sizes = [0, 3e-8, 1e-7, 6.1e-5, 0.5, 1, 2.7, 127.5, 255.9, 2049, 2051, 65519, 65520]
        sizes += [2.0**31, 2.0**32, 2.0**63, 2.0**64, 3e38, math.inf]
        return np.array([*sizes, *(-size for size in sizes), math.nan]).astype(dtype)
    low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
    return wrap([low, low + 1, -7, -2, -1, 0, 1, 2, 3, 7, 8 * dtype.itemsize, high], dtype)


def pairs(dtype):
    return [each.ravel() for each in np.meshgrid(extremes(dtype), extremes(dtype))]


def wrap(integers, dtype):
    return np.array([value % 2**64 for value in integers], np.uint64).astype(dtype)


def cast(values, dtype):
    if values.dtype.kind == "f" and dtype.kind in "iu":
        low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
        clipped = [0 if math.isnan(x) else int(min(max(x, low), high)) for x in values.tolist()]
        return np.array(clipped, dtype)
    return (values.astype(np.float32) if dtype == np.float16 else values).astype(dtype)


def divide(x, y):
    return 0 if y == 0 else abs(x) // abs(y) * (1 if (x < 0) == (y < 0) else -1)


INTEGER_OPS = {
    "add": operator.add,
    "sub": operator.sub,
    "mul": operator.mul,
    "div": divide,
    "rem": lambda x, y: x - divide(x, y) * y,
    "max": max,
    "min": min,
    "pow": lambda x, y: pow(x, abs(y), 2**64) if y >= 0 or abs(x) == 1 else 0,
    "and": operator.and_,
    "or": operator.or_,
    "xor": operator.xor,
    "shift_left": lambda x, y: x << (y if 0 <= y < 64 else 64),
    "shift_right": lambda x, y: x >> (y if 0 <= y < 64 else 64),
}

pytestmark = [
    pytest.mark.parametrize("mode", ["native", "x86-64", "folded"]),
    pytest.mark.filterwarnings("ignore::RuntimeWarning"),
]


def test_casts(mode, tmp_path):
    cases = [
        ("cast {}", [extremes(source)], cast(extremes(source), target))
        for source, target in itertools.permutations(PLAIN, 2)
    ]
    check(cases, mode, tmp_path)


def test_every_half_precision_number(mode, tmp_path):
    halves = np.arange(2**16, dtype=np.uint16).view(np.float16)
    singles = halves.astype(np.float32)
    ties = singles[:-1] / 2 + singles[1:] / 2
    cases = [("cast {}", [halves], singles)]
    cases += [
        ("cast {}", [each], each.astype(np.float16))
        for each in (singles, ties, np.nextafter(ties, 0), np.nextafter(ties, 2 * ties))
    ]
    check(cases, mode, tmp_path)


@pytest.mark.parametrize("dtype", INTEGERS, ids=str)
def test_integers(dtype, mode, tmp_path):
    x, y = pairs(dtype)
    cases = [
        (name + " {}", [x, y], wrap(map(function, x.tolist(), y.tolist()), dtype))
        for name, function in INTEGER_OPS.items()
    ]
    cases += [("abs {}", [x], np.abs(x)), ("neg {}", [x], -x)]
    cases += [("clamp {} min -1.5 max 1.0e30", [x], np.maximum(x, max(-1, np.iinfo(dtype).min)))]
    table = x.reshape(4, -1)
    for kind, function in {"sum": np.add, "product": np.multiply, "max": np.maximum}.items():
        for axis in (0, 1):
            result = function.reduce(table, axis, dtype, keepdims=True)
            cases.append((f"reduce {kind} {{}} axes [{axis}]", [table], result))
    check(cases, mode, tmp_path)


def test_comparisons(mode, tmp_path):
    cases = [
        (f"compare {name} {{}}", pairs(dtype), getattr(operator, name)(*pairs(dtype)))
        for dtype in map(np.dtype, ["bool", "i1", "u1", "i8", "u4", "f4", "f8"])
        for name in COMPARISONS
    ]
    for dtype in PLAIN:
        x, y = pairs(dtype)
        cases.append(("select {}", [x < y, x, y], np.where(x < y, x, y)))
    check(cases, mode, tmp_path)


@pytest.mark.parametrize("dtype", FLOATS[1:], ids=str)
def test_float_remainder(dtype, mode, tmp_path):
    check([("rem {}", pairs(dtype), np.fmod(*pairs(dtype)))], mode, tmp_path)


def of_all_magnitudes(dtype):
    generator, most = np.random.default_rng(0), np.finfo(dtype).maxexp
    spread = np.ldexp(generator.uniform(-1, 1, 1000), generator.integers(-most // 3, most, 1000))
    ordinary = generator.uniform(-1, 1, [3, 300]) * [[1], [8], [750]]
    return np.concatenate([extremes(dtype), spread, *ordinary]).astype(dtype)


@pytest.mark.parametrize("dtype", FLOATS[1:], ids=str)
def test_sines_of_any_angle(dtype, mode, tmp_path):
    x = np.append(of_all_magnitudes(dtype), np.arange(1, 99) * np.pi / 2).astype(dtype)
    cases = [
        (f"{name} {{}}", [x], getattr(np, name)(x.astype("f8")).astype(dtype))
        for name in ("sin", "cos")
    ]
    check(cases, mode, tmp_path, 3 * np.finfo(dtype).eps)


def test_float64_functions(mode, tmp_path):
    x = of_all_magnitudes(np.dtype("f8"))
    cases = [(f"{name} {{}}", [x], getattr(np, name)(x)) for name in ("log", "tanh")]
    normal = x[~((x < -708) & (x > -746))]
    cases += [("exp {}", [normal], np.exp(normal)), ("erf {}", [x], np.vectorize(math.erf)(x))]
    check(cases, mode, tmp_path, 2e-15)


@pytest.mark.parametrize("dtype", FLOATS[1:], ids=str)
def test_powers(dtype, mode, tmp_path):
    x = of_all_magnitudes(dtype)
    x, y = np.append(pairs(dtype), [x, np.cos(x) * 3], 1)
    expected = np.power(x.astype("f8"), y).astype(dtype)
    kept = (expected == 0) | ~(np.abs(expected) < np.finfo(dtype).tiny)
    check([("pow {}", [x[kept], y[kept]], expected[kept])], mode, tmp_path, 4 * np.finfo(dtype).eps)
    # One that is a little short would be cast to the wrong integer.
    x, y = (each.ravel() for each in np.meshgrid(range(-10, 11), range(8)))
    check([("pow {}", [x.astype(dtype), y.astype(dtype)], (x**y).astype(dtype))], mode, tmp_path)


@pytest.mark.parametrize("dtype", FLOATS[1:], ids=str)
def test_atan2(dtype, mode, tmp_path):
    y, x = pairs(dtype)
    # Generated code flushes what is smaller than the least normal number.
    expected = np.arctan2(y, x)
    kept = (expected == 0) | ~(np.abs(expected) < np.finfo(dtype).tiny)
    check(
        [("atan2 {}", [y[kept], x[kept]], expected[kept])], mode, tmp_path, 4 * np.finfo(dtype).eps
    )
