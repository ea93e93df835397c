"""Each function adds an op or a short pattern of them to an OnnxGraph."""

import numpy as np
import onnx
from onnx import helper

from Graphs.random_graphs.graph import SIZES, recipes, require, require_elements

RECIPES, recipe = recipes()
SOME = range(1, 7)
IMAGES = [3, 4, 5]


def ints(*values):
    return np.array(values, np.int64)


def like(x, value):
    return np.array(value, x.dtype)


def some_axes(g, x):
    return [axis - x.rank * g.flag() for axis in g.sample(range(x.rank), g.randint(1, x.rank))]


@recipe(3)
def function(g):
    names = (
        "Exp Log Sqrt Sin Cos Tan Erf Reciprocal Atan Asin Acos Sinh Cosh Asinh Atanh Tanh Sigmoid"
    )
    op = g.choice(names.split())
    x = g.pick()
    # The sign of a zero is not held to the peer's.
    require(op != "Reciprocal" or all(run[0].all() for run in x.runs))
    g.add(op, x)


@recipe(3)
def activation(g):
    x = g.pick()
    op = g.choice(
        [
            "Relu",
            "Relu",
            "LeakyRelu",
            "Elu",
            "Selu",
            "Celu",
            "HardSigmoid",
            "HardSwish",
            "Softplus",
            "Softsign",
            "Mish",
            "Gelu",
            "ThresholdedRelu",
            "Shrink",
        ]
    )
    # The peer takes it through float32.
    require(op != "Shrink" or x.dtype == np.float32)
    g.add(op, x, exact=op == "Relu", finite=True)


@recipe(2)
def exact_function(g):
    op = g.choice(["Abs", "Neg", "Floor", "Ceil", "Round", "Sign", "IsNaN", "IsInf", "Identity"])
    g.add(op, g.pick("fi"), exact=True, finite=op == "Sign")


@recipe()
def clip(g):
    x = g.pick("fi")
    low, high = (
        g.choice([None, like(x, bound)]) for bound in g.choice([(0, 6), (-1, 1), (-0.3, 2.7)])
    )
    g.add("Clip", x, low, high, exact=True, finite=True)


@recipe(6)
def arithmetic(g):
    x = g.pick("fi")
    op = g.choice(["Add", "Add", "Sub", "Mul", "Mul", "Div", "Max", "Min", "PRelu", "Mod", "Mean"])
    y = g.partner(x)
    if op not in ("PRelu", "Div", "Mod") and g.flag():
        x, y = y, x
    if op in ("Div", "Mod"):
        require(all(run[0].all() for run in getattr(y, "runs", [[y]])))
    settings = {"fmod": 1 if x.dtype.kind == "f" else g.flag()} if op == "Mod" else {}
    g.add(op, x, y, finite=op in ("Max", "Min", "PRelu"), **settings)


@recipe()
def power(g):
    x = g.pick()
    g.add(
        "Pow", x, g.choice([like(x, g.choice([2, 3, 0.5, 1.5, 0, 1])), g.partner(x)]), finite=True
    )


@recipe(2)
def choose(g):
    x = g.pick("fi")
    holds = g.add(
        g.choice(["Less", "Greater", "Equal", "LessOrEqual", "GreaterOrEqual"]), x, g.partner(x)
    )
    if g.chance(0.3):
        holds = g.add(g.choice(["And", "Or", "Xor"]), holds, g.partner(holds))
    g.add("Where", holds, x, g.partner(x), exact=True)


@recipe()
def cast(g):
    x = g.pick("fib")
    to = g.choice([np.float32, np.float32, np.float64, np.int32, np.int64, np.bool_])
    g.add(
        "Cast",
        x,
        to=helper.np_dtype_to_tensor_dtype(np.dtype(to)),
        exact=True,
        finite=to in (np.int32, np.int64),
    )


@recipe(4)
def reduce(g):
    x = g.pick("fi", SOME)
    kind = g.choice(
        ["Sum", "Mean", "Mean", "Max", "Min", "Prod", "L1", "L2", "SumSquare", "LogSumExp"]
    )
    # The peer gives other than the definition for these.
    require(x.dtype.kind == "f" or kind in ("Sum", "Max", "Min", "L1"))
    if kind not in ("Sum", "L1", "SumSquare"):
        require_elements(x)
    # Whether a long product overflows depends on its order.
    require(kind != "Prod" or all(run[0].size < 20 for run in x.runs))
    g.add(
        f"Reduce{kind}",
        x,
        ints(*some_axes(g, x)),
        keepdims=g.flag(),
        exact=kind in ("Max", "Min"),
        finite=kind in ("Max", "Min", "LogSumExp", "Prod"),
    )


@recipe()
def rank_elements(g):
    x = g.pick("fi", SOME, finite=True)
    axis = g.axis(x)
    require_elements(x)
    if g.flag():
        g.add(
            g.choice(["ArgMax", "ArgMin"]),
            x,
            axis=axis,
            keepdims=g.flag(),
            select_last_index=g.flag(),
        )
    else:
        g.add(
            "TopK",
            x,
            ints(g.randint(1, x.least(axis))),
            axis=axis,
            largest=g.flag(),
            results=2,
            exact=True,
        )


@recipe()
def cumulative_sum(g):
    x = g.pick("fi", SOME)
    g.add("CumSum", x, np.array(g.axis(x)), exclusive=g.flag(), reverse=g.flag())


@recipe(2)
def softmax(g):
    x = g.pick("f", SOME)
    g.add(g.choice(["Softmax", "LogSoftmax"]), x, axis=g.axis(x), finite=True)


@recipe(2)
def normalize(g):
    x = g.pick("f", range(2, 6))
    require_elements(x)
    # The peer scales before it subtracts the mean, which loses digits.
    require(all(np.abs(run[0]).max() < 10 for run in x.runs))
    kind = g.choice(["Batch", "Batch", "Instance", "Layer"])
    scale, bias, mean, variance = (
        g.values([x.fixed(-1 if kind == "Layer" else 1)], x.dtype) for _ in range(4)
    )
    more = [mean, np.abs(variance) + 1] if kind == "Batch" else []
    g.add(f"{kind}Normalization", x, scale, bias, *more, epsilon=0.01, finite=True)


@recipe()
def written_out_layer_norm(g):
    x = g.pick("f", SOME)
    require_elements(x)
    deviation = g.add("Sub", x, g.add("ReduceMean", x, ints(-1)))
    variance = g.add("ReduceMean", g.add("Pow", deviation, like(x, 2)), ints(-1))
    g.add("Div", deviation, g.add("Sqrt", g.add("Add", variance, like(x, 0.01))))


@recipe()
def written_out_attention(g):
    x = g.pick("f", [2, 3, 4], finite=True)
    order = [*range(x.rank - 2), x.rank - 1, x.rank - 2]
    scores = g.add("MatMul", x, g.add("Transpose", x, perm=order, exact=True))
    scores = g.add("Mul", scores, like(x, 0.1))
    if g.flag():
        scores = g.add("Add", scores, g.partner(scores))
    g.add("MatMul", g.add("Softmax", scores, finite=True), x)


@recipe(4)
def multiply(g):
    x = g.pick("fi", SOME)
    depth, columns = x.fixed(-1), g.choice(SIZES)
    if x.rank == 2 and g.flag():
        weights = g.weights([columns, depth], x.dtype, depth)
        g.add(
            "Gemm",
            x,
            weights,
            g.values([columns], x.dtype),
            transB=1,
            alpha=g.choice([1.0, 0.5]),
            beta=g.choice([1.0, 2.0]),
        )
    else:
        g.add("MatMul", x, g.weights([depth, columns][: g.choice([1, 2, 2, 2])], x.dtype, depth))


@recipe()
def multiply_tensors(g):
    x, y = g.pick("f", SOME), g.pick("f", range(2, 6))
    g.add(
        "MatMul",
        x,
        g.add("Transpose", y, perm=[*range(y.rank - 2), y.rank - 1, y.rank - 2], exact=True),
    )


def window(g, x, dilates=True):
    axes = x.rank - 2
    size = [3] * axes if g.chance(0.4) else [g.randint(1, 4) for _ in range(axes)]
    settings = {"kernel_shape": size, "strides": [g.choice([1, 1, 1, 2, 3]) for _ in size]}
    if g.chance(0.2):
        return settings | {"auto_pad": g.choice(["SAME_UPPER", "SAME_LOWER", "VALID"])}
    if dilates and g.chance(0.2):
        settings["dilations"] = [g.randint(1, 2) for _ in size]
    return settings | {"pads": [g.randrange(side) for side in size * 2]}


def require_fit(x, settings):
    """The peer rounds towards zero where a window is larger than the padded image."""
    require_elements(x)
    axes = x.rank - 2
    pads = settings.get("pads", [0] * 2 * axes)
    for axis, side in enumerate(settings["kernel_shape"]):
        extent = (side - 1) * settings.get("dilations", [1] * axes)[axis] + 1
        require(x.least(2 + axis) + pads[axis] + pads[axes + axis] >= extent)


@recipe(7)
def convolve(g, x=None, stores=lambda weights: weights):
    x = x or g.pick("f", IMAGES)
    channels, settings = x.fixed(1), window(g, x)
    require_fit(x, settings)
    groups = g.choice([1, 1, channels, *(count for count in (2, 3) if channels % count == 0)])
    outputs = groups * g.choice(SIZES if groups == 1 else [1, 1, 2, 5])
    shape = [outputs, channels // groups, *settings["kernel_shape"]]
    weights = stores(g.weights(shape, x.dtype, np.prod(shape[1:])))
    return g.add(
        "Conv", x, weights, g.choice([None, g.values([outputs], x.dtype)]), group=groups, **settings
    )


@recipe(2)
def convolve_transposed(g):
    x = g.pick("f", IMAGES)
    require_elements(x)
    channels, settings = x.fixed(1), window(g, x)
    require("auto_pad" not in settings)
    groups = g.choice([1, 1, channels])
    outputs = g.choice(SIZES[:10] if groups == 1 else [1, 2])
    weights = g.weights([channels, outputs, *settings["kernel_shape"]], x.dtype, channels)
    extra = [g.randrange(stride) for stride in settings["strides"]]
    g.add(
        "ConvTranspose",
        x,
        weights,
        g.values([outputs * groups], x.dtype),
        group=groups,
        output_padding=extra,
        **settings,
    )


@recipe(3)
def pool(g):
    x = g.pick("f", IMAGES)
    op = g.choice(["MaxPool", "AveragePool", "LpPool"])
    settings = window(g, x, dilates=False)
    require_fit(x, settings)
    # The peer moves such a window, where the definition has no padding.
    require("pads" in settings or all(np.less_equal(settings["strides"], settings["kernel_shape"])))
    if op == "AveragePool":
        settings["count_include_pad"] = g.flag()
    if "pads" in settings:
        settings["ceil_mode"] = g.flag()
    if g.chance(0.2):
        op, settings = f"Global{op}", {}
    g.add(op, x, exact="Max" in op, finite="Max" in op, **settings)


@recipe(2)
def resize(g):
    x = g.pick("f", [4])
    require_elements(x)
    mode = g.choice(["nearest", "linear"])
    scales = np.float32([1, 1, *(g.choice([0.5, 1, 1.5, 2, 2, 3, 1.3]) for _ in range(2))])
    require(min(x.least(axis) * scales[axis] for axis in (2, 3)) >= 2)
    # The peer copies the image if its size stays.
    require(
        all(
            int(run[0].shape[axis] * scales[axis]) != run[0].shape[axis] or scales[axis] == 1
            for axis in (2, 3)
            for run in x.runs
        )
    )
    sampling = g.choice(["half_pixel", "asymmetric", "align_corners", "pytorch_half_pixel"])
    rounding = g.choice(["round_prefer_floor", "round_prefer_ceil", "floor", "ceil"])
    g.add(
        "Resize",
        x,
        None,
        scales,
        mode=mode,
        coordinate_transformation_mode=sampling,
        nearest_mode=rounding,
        exact=mode == "nearest",
        finite=mode == "linear",
    )


@recipe(4)
def transpose(g):
    x = g.pick("fib", range(2, 7))
    g.add("Transpose", x, perm=g.sample(range(x.rank), x.rank), exact=True)


@recipe(4)
def reshape(g):
    x = g.pick("fib", SOME)
    kept = [0] * g.randrange(x.rank)
    g.choice(
        [
            lambda: g.add(
                "Reshape", x, ints(*kept, *g.sample([-1, g.choice([1, 2, 3, 4])], 2)), exact=True
            ),
            lambda: g.add("Flatten", x, axis=g.axis(x), exact=True),
            lambda: g.add("Unsqueeze", x, ints(g.axis(x)), exact=True),
            lambda: g.add("Squeeze", x, ints(g.axis(x)), exact=True),
            lambda: g.add(
                "Reshape",
                g.add("Flatten", x, exact=True),
                g.add("Shape", x),
                allowzero=1,
                exact=True,
            ),
        ]
    )()


@recipe(3)
def cut(g):
    x = g.pick("fib", SOME)
    axes = some_axes(g, x)
    steps = [g.choice([1, 1, 1, 2, 3, -1, -2]) for _ in axes]
    starts = [g.choice([0, 1, 2, -3, -99] if step > 0 else [-1, -2, 4, 99]) for step in steps]
    ends = [
        g.choice([2**62, 99, -1, 5, 3] if step > 0 else [-(2**62), -99, 0, -4]) for step in steps
    ]
    g.add("Slice", x, ints(*starts), ints(*ends), ints(*axes), ints(*steps), exact=True)


@recipe(3)
def join(g):
    x = g.pick("fib", SOME)
    alike = [each for each in g.tensors if (each.dtype, each.rank) == (x.dtype, x.rank)]
    parts = [x, *g.choices(alike, k=g.randint(1, 2))]
    axis = g.axis(x)
    # The peer passes over an empty part, whatever its shape.
    for run in 0, 1:
        require(len({tuple(np.delete(each.runs[run][0].shape, axis)) for each in parts}) == 1)
    g.add("Concat", *g.sample(parts, len(parts)), axis=axis, exact=True)


@recipe()
def split(g):
    x = g.pick("fib", SOME)
    count = g.randint(2, 3)
    g.add("Split", x, axis=g.axis(x), num_outputs=count, results=count, exact=True)


@recipe(2)
def pad(g):
    x = g.pick("fi", SOME)
    mode = g.choice(["constant", "constant", "reflect", "edge", "wrap"])
    require_elements(x)
    amounts = [g.choice([0, 0, 1, 2, -1 if mode == "constant" else 0]) for _ in range(2 * x.rank)]
    require(all(abs(amount) < x.least(index % x.rank) for index, amount in enumerate(amounts)))
    g.add(
        "Pad",
        x,
        ints(*amounts),
        g.choice([None, like(x, 2)]) if mode == "constant" else None,
        mode=mode,
        exact=True,
    )


@recipe()
def repeat(g):
    x = g.pick("fib", SOME)
    counts = ints(*(g.choice([1, 1, 1, 2, 3]) for _ in range(x.rank)))
    g.add(g.choice(["Tile", "Expand"]), x, counts, exact=True)


@recipe()
def move_blocks(g):
    x = g.pick("f", [4])
    g.choice(
        [
            lambda: g.add(
                "DepthToSpace", x, blocksize=2, mode=g.choice(["DCR", "CRD"]), exact=True
            ),
            lambda: g.add("SpaceToDepth", x, blocksize=2, exact=True),
            lambda: g.add("Trilu", x, np.array(g.randint(-2, 2)), upper=g.flag(), exact=True),
        ]
    )()


def positions(g, x, axis, shape):
    require(x.least(axis))
    return g.numbers.integers(-x.least(axis), x.least(axis), shape)


@recipe(2)
def gather(g):
    x = g.pick("fib", SOME)
    axis = g.axis(x)
    if g.flag():
        g.add(
            "Gather",
            x,
            np.asarray(positions(g, x, axis, g.sample([1, 2, 5], g.randrange(3)))),
            axis=axis,
            exact=True,
        )
    else:
        require_elements(x)
        shape = [g.randint(1, x.least(each)) for each in range(x.rank)]
        g.add("GatherElements", x, positions(g, x, axis, shape), axis=axis, exact=True)


@recipe(2)
def scatter(g):
    x = g.pick("fi", SOME)
    require_elements(x)
    for _ in range(g.randint(1, 2)):
        axis = g.axis(x)
        shape = [g.randint(1, x.least(each)) for each in range(x.rank)]
        kind = g.choice(["none", "add", "mul", "max"])
        shape[axis] = 1 if kind == "none" else shape[axis]
        x = g.add(
            "ScatterElements",
            x,
            positions(g, x, axis, shape),
            g.values(shape, x.dtype),
            axis=axis,
            reduction=kind,
            finite=kind == "max",
        )


@recipe()
def filter_elements(g):
    x = g.pick("f", SOME)
    holds = g.add("Greater", x, like(x, 0.5))
    if g.flag():
        g.add("GatherND", x, g.add("Transpose", g.add("NonZero", holds)), exact=True)
    else:
        g.add("Compress", x, g.add("Reshape", holds, ints(-1)), exact=True)


@recipe()
def count(g):
    x = g.pick("fib", SOME)
    size = g.add("Gather", g.add("Shape", x), np.array(g.axis(x)))
    steps = g.add("Range", np.array(g.randint(-1, 1)), size, np.array(g.randint(1, 2)))
    g.add("Cast", steps, to=onnx.TensorProto.FLOAT, exact=True)


@recipe()
def fourier(g):
    x = g.pick("f", range(1, 5), finite=True)
    require_elements(x)
    length = g.choice([None, np.array(g.choice([5, 64, 70, 131, 263]))])
    # The peer's float32 transform can be coarser than the noise.
    require(x.dtype == np.float64)
    g.add(
        "DFT",
        g.add("Unsqueeze", x, ints(-1), exact=True),
        length,
        np.array(g.randrange(x.rank)),
        onesided=g.flag(),
    )


def requantize(g, x):
    require(x.dtype == np.float32)
    dtype = g.choice([np.int8, np.uint8])
    step = np.float32(
        max(np.abs(run[0]).max(initial=1) for run in x.runs) / g.choice([20, 100, 150])
    )
    zero = np.array(g.randint(-20, 20) + (128 if dtype == np.uint8 else 0), dtype)
    stored = g.add("QuantizeLinear", x, np.array(step), zero, finite=True)
    # Keeps other recipes from it.
    stored.quantization = step
    return g.add("DequantizeLinear", stored, np.array(step), zero, exact=True)


@recipe(3)
def quantize(g):
    x = requantize(g, g.pick(finite=True))

    def store(weights):
        require(isinstance(weights, np.ndarray))
        steps = np.abs(weights).reshape(len(weights), -1).max(1) / 100
        integers = (weights.T / steps).T.astype(np.int8)
        return g.add(
            "DequantizeLinear", integers, steps, np.zeros(len(steps), np.int8), axis=0, exact=True
        )

    if x.rank in IMAGES and g.flag():
        requantize(g, convolve(g, x, store))


@recipe()
def loop(g):
    x = g.pick("f", SOME)
    require_elements(x)
    element = "float" if x.dtype == np.float32 else "double"
    tensor = f"{element}[{','.join('?' * x.rank)}]"
    start = """zero = Constant<value_ints=[0]>() back = Constant<value_ints=[-1]>()
        d = Identity(c) row = Gather(v, back) other = Neg(row)"""
    step = g.choice(
        [
            "w = Concat<axis=0>(v, other)",
            "u = Concat<axis=0>(v, other) w = Concat<axis=0>(u, row)",
            "w = Concat<axis=0>(other, v)",
            'at = Unsqueeze(zero, zero) w = ScatterND<reduction="add">(v, at, other)',
            "at = Unsqueeze(zero, zero) u = ScatterND(v, at, other) w = Add(u, v)",
        ]
    )
    ports = f"(int64 i, bool c, {tensor} v) => (bool d, {tensor} w, {tensor} other)"
    body = onnx.parser.parse_graph(f"body {ports} {{ {start} {step} }}")
    g.add("Loop", np.array(g.randint(1, 5)), None, x, body=body, results=2)


@recipe()
def branch(g):
    x = g.pick("f", SOME, finite=True)
    holds = g.add("Greater", g.add("ReduceSum", x, keepdims=0), like(x, 0))
    bodies = ["Neg({0})", "Concat<axis=0>({0}, {0})", "Abs({0})", "Identity({0})"]
    element = "float" if x.dtype == np.float32 else "double"
    port = f"{element}[{','.join('?' * x.rank)}] r"
    branches = {
        f"{side}_branch": onnx.parser.parse_graph(
            f"b () => ({port}) {{ r = {body.format(x.name)} }}"
        )
        for side, body in zip(["then", "else"], g.sample(bodies, 2), strict=True)
    }
    g.add("If", holds, x, captures=1, exact=True, **branches)


@recipe()
def narrow(g):
    x = g.pick("fi", finite=True)
    dtype = np.float16 if x.dtype == np.float32 else g.choice([np.int8, np.uint8, np.int16])
    require(x.dtype != np.float64)
    small = g.add("Cast", x, to=helper.np_dtype_to_tensor_dtype(np.dtype(dtype)), exact=True)
    g.tensors.pop()
    if dtype != np.float16:
        small = g.add(
            g.choice(["Add", "Mul", "Sub", "Max", "BitwiseXor"]), small, g.values([], dtype)
        )
        g.tensors.pop()
    g.add("Cast", small, to=helper.np_dtype_to_tensor_dtype(x.dtype), exact=True)


@recipe()
def contract(g):
    x = g.pick("f", range(1, 5))
    require_elements(x)
    own = "abcd"[: x.rank]
    shared = g.sample(own, g.randint(1, x.rank))
    weights = g.values([*(x.fixed(own.index(axis)) for axis in shared), 3], x.dtype, 0.2)
    result = "".join(g.sample(own + "z", g.randint(0, x.rank)))
    g.add("Einsum", x, weights, equation=f"{own},{''.join(shared)}z->{result}", finite=True)


@recipe()
def recur(g):
    x = g.pick("f", [3], finite=True)
    require_elements(x)
    op, gates = g.choice([("RNN", 1), ("GRU", 3), ("LSTM", 4)])
    direction, size = g.choice(["forward", "reverse", "bidirectional"]), g.choice(SIZES[:12])
    rows = [1 + (direction == "bidirectional"), gates * size]
    weights = [g.values([*rows, depth], x.dtype, 0.3 / depth**0.5) for depth in (x.fixed(2), size)]
    g.add(
        op,
        x,
        *weights,
        g.values([rows[0], 2 * rows[1]], x.dtype),
        hidden_size=size,
        direction=direction,
        results=2,
    )


@recipe()
def mark(g):
    x = g.pick("i", range(4))
    if g.flag():
        g.add(
            "OneHot",
            x,
            np.array(g.choice(SIZES)),
            np.float32([0.5, 2]),
            axis=g.randint(-1, x.rank),
            exact=True,
        )
    else:
        table = g.values([7, g.choice(SIZES)])
        g.add("Gather", table, g.add("Mod", x, like(x, 7)), exact=True)


@recipe()
def resize_to(g):
    x = g.pick("f", [4], finite=True)
    require_elements(x)
    size = ints(g.randint(2, 20), g.randint(2, 20))
    require(all(run[0].shape[2 + axis] != size[axis] for run in x.runs for axis in (0, 1)))
    mode = g.choice(["nearest", "linear", "cubic"])
    sampling = g.choice(["half_pixel", "asymmetric", "align_corners"])
    g.add(
        "Resize",
        x,
        None,
        None,
        size,
        axes=[2, 3],
        mode=mode,
        coordinate_transformation_mode=sampling,
        exact=mode == "nearest",
    )
