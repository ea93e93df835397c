"""Each function adds an op or a short pattern of them to a TFLiteGraph."""

import numpy as np

from Graphs.random_graphs.graph import SIZES, recipes, require, require_elements
from support.tflite_writer import Quantization, schema

RECIPES, recipe = recipes()
# Most of LiteRT's kernels go no further.
SOME, ANY = range(1, 5), range(5)


def ints(*values):
    return np.array(values, np.int32)


def clamp(g, *tensors):
    """What LiteRT's clamps make of a NaN or an infinity depends on the kernel."""
    require(all(each.is_finite() for each in tensors if hasattr(each, "runs")))
    return g.choice([0, 0, 1, 2, 3])


def fit(g, x, y):
    """LiteRT aborts if the operands of some ops do not broadcast."""
    for run in 0, 1:
        shapes = [
            each.runs[run][0].shape if hasattr(each, "runs") else each.shape for each in (x, y)
        ]
        require(
            all(
                1 in pair or pair[0] == pair[1]
                for pair in zip(*(shape[::-1] for shape in shapes), strict=False)
            )
        )
        require(max(map(len, shapes)) < 5)
    return x, y


@recipe(3)
def function(g):
    op = g.choice(
        [
            "EXP",
            "LOG",
            "SQRT",
            "SIN",
            "COS",
            "TANH",
            "LOGISTIC",
            "SQUARE",
            "ELU",
            "GELU",
            "HARD_SWISH",
        ]
    )
    g.add(op, g.pick(), finite=op in ("GELU", "HARD_SWISH", "LOGISTIC"))


@recipe(3)
def exact_function(g):
    op = g.choice(
        [
            "ABS",
            "NEG",
            "FLOOR",
            "CEIL",
            "ROUND",
            "SIGN",
            "RELU",
            "RELU",
            "RELU6",
            "RELU_N1_TO_1",
            "ZEROS_LIKE",
        ]
    )
    g.add(op, g.pick(), exact=True, finite=op not in ("ABS", "NEG", "FLOOR", "CEIL", "ZEROS_LIKE"))


@recipe(5)
def arithmetic(g):
    x = g.pick("fi", ANY)
    x, y = fit(g, x, g.partner(x))
    name = g.choice(["Add", "Add", "Sub", "Mul", "Mul", "Div"])
    if name == "Div":
        require(all(run[0].all() for run in getattr(y, "runs", [[y]])))
    elif g.flag():
        x, y = y, x
    g.add(name.upper(), x, y, options=getattr(schema, f"{name}OptionsT")(clamp(g, x, y)))


@recipe(2)
def other_arithmetic(g):
    x = g.pick("fi", ANY)
    x, y = fit(g, x, g.partner(x))
    op = g.choice(
        ["MAXIMUM", "MINIMUM", "SQUARED_DIFFERENCE", "FLOOR_DIV", "FLOOR_MOD", "PRELU", "POW"]
    )
    require(op != "POW" or x.dtype.kind == "f")
    g.add(op, x, y, finite=op != "SQUARED_DIFFERENCE")


@recipe(2)
def choose(g):
    x = g.pick("fi", ANY)
    # For single elements, LiteRT's selection keeps the shape that the file stores.
    require(all(run[0].size != 1 for run in x.runs))
    op = g.choice(["LESS", "GREATER", "EQUAL", "NOT_EQUAL", "LESS_EQUAL", "GREATER_EQUAL"])
    holds = g.add(op, *fit(g, x, g.partner(x)), types=[bool])
    g.add(
        "SELECT_V2", *fit(g, holds, x), fit(g, holds, g.partner(x))[1], types=[x.dtype], exact=True
    )


@recipe()
def cast(g):
    to = g.choice([np.float32, np.float32, np.int32, bool])
    g.add("CAST", g.pick("fib"), types=[to], exact=True, finite=to == np.int32)


@recipe(4)
def reduce(g):
    x = g.pick("fi", SOME)
    require_elements(x)
    op = g.choice(["SUM", "MEAN", "MEAN", "REDUCE_MAX", "REDUCE_MIN"])
    axes = ints(*(g.axis(x) for _ in range(g.randint(1, x.rank))))
    g.add(op, x, axes, options=schema.ReducerOptionsT(g.flag()), exact="_" in op, finite="_" in op)


@recipe()
def rank_elements(g):
    x = g.pick("fi", SOME, finite=True)
    require_elements(x)
    if g.flag():
        g.add(
            "ARG_MAX",
            x,
            ints(g.axis(x)),
            options=schema.ArgMaxOptionsT(schema.TensorType.INT32),
            types=[np.int32],
        )
    else:
        g.add(
            "TOPK_V2",
            x,
            np.array(g.randint(1, x.least(-1)), np.int32),
            types=[x.dtype, np.int32],
            exact=True,
        )


@recipe()
def cumulative_sum(g):
    x = g.pick("fi", SOME)
    require_elements(x)
    g.add(
        "CUMSUM",
        x,
        np.array(g.axis(x), np.int32),
        options=schema.CumsumOptionsT(g.flag(), g.flag()),
    )


@recipe(2)
def normalize(g):
    x = g.pick("f", SOME, finite=True)
    require_elements(x)
    op, options = g.choice(
        [
            ("SOFTMAX", schema.SoftmaxOptionsT(g.choice([1, 0.5]))),
            ("LOG_SOFTMAX", None),
            ("L2_NORMALIZATION", None),
        ]
    )
    g.add(op, x, options=options)


@recipe(3)
def multiply(g):
    x = g.pick("f", range(2, 5))
    require_elements(x)
    depth, columns = x.fixed(-1), g.choice(SIZES)
    weights = g.weights([columns, depth], x.dtype, depth)
    if g.flag():
        options = schema.FullyConnectedOptionsT(clamp(g, x), keepNumDims=g.flag())
        g.add("FULLY_CONNECTED", x, weights, g.choice([None, g.values([columns])]), options=options)
    else:
        g.add(
            "BATCH_MATMUL", x, g.choice([weights, x]), options=schema.BatchMatMulOptionsT(adjY=True)
        )


def slide(g, x, options, size):
    require_elements(x)
    options.strideH, options.strideW = (g.choice([1, 1, 1, 2, 3]) for _ in range(2))
    options.dilationHFactor, options.dilationWFactor = (g.choice([1, 1, 1, 2]) for _ in range(2))
    options.padding = g.flag()
    require(
        options.padding == schema.Padding.SAME
        or all(x.least(1 + axis) >= 2 * size[axis] - 1 for axis in (0, 1))
    )
    options.fusedActivationFunction = clamp(g, x)
    return options


def window(g):
    return [3, 3] if g.chance(0.4) else [g.randint(1, 5), g.randint(1, 5)]


@recipe(8)
def convolve(g):
    x, size = g.pick("f", [4]), window(g)
    channels = x.fixed(3)
    if g.chance(0.6):
        outputs = g.choice(SIZES)
        weights = g.weights([outputs, *size, channels], x.dtype, channels * np.prod(size))
        g.add(
            "CONV_2D",
            x,
            weights,
            g.values([outputs]),
            options=slide(g, x, schema.Conv2DOptionsT(), size),
        )
    else:
        options = schema.DepthwiseConv2DOptionsT(depthMultiplier=g.choice([1, 1, 2]))
        outputs = channels * options.depthMultiplier
        weights = g.weights([1, *size, outputs], x.dtype, np.prod(size))
        g.add(
            "DEPTHWISE_CONV_2D", x, weights, g.values([outputs]), options=slide(g, x, options, size)
        )


@recipe(2)
def convolve_transposed(g):
    x, size, outputs = g.pick("f", [4]), window(g), g.choice(SIZES[:10])
    options = slide(g, x, schema.TransposeConvOptionsT(), size)
    factors = ints(1, options.strideH, options.strideW, 0)
    extra = ints(
        0,
        *(
            (side - stride) * options.padding
            for side, stride in zip(size, factors[1:3], strict=True)
        ),
        outputs,
    )
    shape = g.add("ADD", g.add("MUL", shape_of(g, x), factors), extra)
    weights = g.values([outputs, *size, x.fixed(3)], scale=0.3)
    g.add(
        "TRANSPOSE_CONV", shape, weights, x, g.values([outputs]), options=options, types=[x.dtype]
    )


@recipe(3)
def pool(g):
    x, size = g.pick("f", [4]), window(g)
    op = g.choice(["MAX_POOL_2D", "AVERAGE_POOL_2D"])
    options = slide(g, x, schema.Pool2DOptionsT(filterHeight=size[0], filterWidth=size[1]), size)
    g.add(op, x, options=options, exact=op == "MAX_POOL_2D")


@recipe(2)
def resize(g):
    x = g.pick("f", [4], finite=True)
    require_elements(x)
    size = ints(g.randint(1, 20), g.randint(1, 20))
    if g.flag():
        g.add("RESIZE_BILINEAR", x, size, options=schema.ResizeBilinearOptionsT(g.flag(), g.flag()))
    else:
        options = schema.ResizeNearestNeighborOptionsT(g.flag(), g.flag())
        g.add("RESIZE_NEAREST_NEIGHBOR", x, size, options=options, exact=True)


def shape_of(g, x):
    return g.add(
        "SHAPE", x, options=schema.ShapeOptionsT(schema.TensorType.INT32), types=[np.int32]
    )


@recipe(3)
def transpose(g, x=None):
    x = x or g.pick("fib", range(2, 6))
    return g.add(
        "TRANSPOSE",
        x,
        ints(*g.sample(range(x.rank), x.rank)),
        exact=True,
        quantization=x.quantization,
    )


@recipe(3)
def reshape(g):
    x = g.pick("fib", range(1, 6))
    g.choice(
        [
            lambda: g.add(
                "RESHAPE", x, ints(*g.sample([-1, *g.choices([1, 1, 2, 3], k=3)], 4)), exact=True
            ),
            lambda: g.add("EXPAND_DIMS", x, ints(g.axis(x)), exact=True),
            lambda: g.add("SQUEEZE", x, options=schema.SqueezeOptionsT([g.axis(x)]), exact=True),
            lambda: g.add(
                "RESHAPE", g.add("RESHAPE", x, ints(-1), exact=True), shape_of(g, x), exact=True
            ),
        ]
    )()


@recipe(3)
def cut(g):
    x = g.pick("fib", SOME)
    require_elements(x)
    steps = ints(*(g.choice([1, 1, 1, 2, 3, -1, -2]) for _ in range(x.rank)))
    starts = ints(
        *(g.choice([0, 1, 2, -3, -99] if step > 0 else [-1, -2, 4, 99]) for step in steps)
    )
    ends = ints(*(g.choice([99, -1, 5, 3] if step > 0 else [-99, 0, -4]) for step in steps))
    masks = [g.getrandbits(x.rank) for _ in range(2)]
    g.add(
        "STRIDED_SLICE",
        x,
        starts,
        ends,
        steps,
        options=schema.StridedSliceOptionsT(*masks),
        exact=True,
    )


@recipe(3)
def join(g):
    x = g.pick("fi", SOME)
    alike = [
        each
        for each in g.tensors
        if (each.dtype, each.rank, each.quantization) == (x.dtype, x.rank, None)
    ]
    parts = [x, *g.choices(alike, k=g.randint(1, 2))]
    if g.chance(0.7):
        g.add("CONCATENATION", *parts, options=schema.ConcatenationOptionsT(g.axis(x)), exact=True)
    else:
        g.add("PACK", *parts, options=schema.PackOptionsT(len(parts), g.axis(x)), exact=True)


@recipe()
def split(g):
    x, count = g.pick("fi", SOME), g.randint(2, 3)
    g.add(
        "SPLIT",
        np.array(g.axis(x), np.int32),
        x,
        options=schema.SplitOptionsT(count),
        types=[x.dtype] * count,
        exact=True,
    )


@recipe(2)
def pad(g):
    x = g.pick("fi", SOME)
    require_elements(x)
    amounts = ints(
        *(
            [min(g.choice([0, 0, 1, 2]), x.least(axis) - 1) for _ in range(2)]
            for axis in range(x.rank)
        )
    )
    if g.flag():
        g.add("PADV2", x, amounts, g.values([1], x.dtype), exact=True)
    else:
        g.add("MIRROR_PAD", x, amounts, options=schema.MirrorPadOptionsT(g.flag()), exact=True)


@recipe(2)
def rearrange(g):
    x = g.pick("fi", SOME)
    require_elements(x)
    g.choice(
        [
            lambda: g.add("TILE", x, ints(*g.choices([1, 1, 2, 3], k=x.rank)), exact=True),
            lambda: g.add("REVERSE_V2", x, ints(g.axis(x)), exact=True),
            lambda: g.add("DEPTH_TO_SPACE", x, options=schema.DepthToSpaceOptionsT(2), exact=True),
            lambda: g.add("SPACE_TO_DEPTH", x, options=schema.SpaceToDepthOptionsT(2), exact=True),
        ]
    )()


@recipe(2)
def gather(g):
    x = g.pick("fi", SOME)
    require_elements(x)
    axis = g.axis(x)
    indices = np.asarray(
        g.numbers.integers(x.least(axis), size=g.sample([1, 2, 5], g.randrange(3))), np.int32
    )
    g.add("GATHER", x, indices, options=schema.GatherOptionsT(axis), exact=True)


@recipe()
def filter_elements(g):
    x = g.pick("f", SOME)
    require_elements(x)
    holds = g.add("GREATER", x, np.array(0.5, np.float32), types=[bool])
    points = g.add("WHERE", holds, types=[np.int64])
    g.tensors.pop()
    g.add("GATHER_ND", x, points, exact=True)


@recipe()
def quantize(g):
    x = g.pick("f", SOME, finite=True)
    step = max(np.abs(run[0]).max(initial=1) for run in x.runs) / g.uniform(20, 150)
    stored = g.add(
        "QUANTIZE", x, types=[np.int8], quantization=Quantization([step], [g.randint(-20, 20)])
    )
    g.add("DEQUANTIZE", transpose(g, stored), types=[np.float32], exact=True)
