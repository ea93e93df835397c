"""For each kernel, the sizes that leave every remainder of its tiles and vectors.

A family takes the lanes of a vector, whether sizes are dynamic and the kind of elements. It gives a
function for each case, which makes it with a `Maker`, so that a case that is not run costs nothing.
"""

import itertools
from dataclasses import replace

import numpy as np

from Kernels.tester import Case, Operand

# A register tile has up to 12 pixels by 4 vectors of channels, or 2 by 8.
TILE_PIXELS, TILE_VECTORS = 12, 4
# A depthwise tile has up to 16 pixels by one vector.
DEPTHWISE_PIXELS = 16
# A matrix product's rows, an elementwise op's elements and a sum's terms go in pieces of these.
ROW_PIECE, ELEMENT_PIECE, TERM_PIECE = 48, 512, 2048
# Size, stride, dilation, and the padding before and after.
WINDOWS = [(3, 1, 1, (1, 1)), (1, 1, 1, (0, 0)), (3, 2, 1, (0, 1)), (3, 1, 2, (0, 0))]
WINDOWS += [(1, 2, 1, (0, 0)), (9, 3, 1, (4, 6))]
# Bytes stack two or four rows, and the columns of a row that is left over.
DEPTHWISE_WINDOWS = [*WINDOWS, (5, 1, 1, (2, 2)), (5, 2, 3, (6, 5)), (3, 5, 1, (1, 2))]
DEPTHWISE_WINDOWS += [(2, 1, 1, (0, 1)), (7, 3, 1, (3, 3))]

NUMBERS = ["int8", "uint8", "int16", "int32", "int64", "float32", "float64"]


def up_to(last):
    return range(1, last + 1)


def around(*pieces):
    return [piece + offset for piece in pieces for offset in (-1, 0, 1)]


def spread(count, *lists):
    """The first `count` entries of each list side by side, where a short one begins again."""
    return list(itertools.islice(zip(*map(itertools.cycle, lists), strict=True), count))


class Maker:
    """Random operands of one kind, which is a dtype's name or one of these.

    "q8" and "u8" are quantised bytes, of which only the unsigned weights have a zero point.
    "small_q8" has weights whose pairs cannot saturate. "i16xi8" is plain integers.
    "bfloat16" and "float16" are float32 under that --precision, and "stored_..." is float32 whose
    weights fit that type.

    Floats are whole numbers and scales are powers of two, so sums are exact in any order.
    """

    def __init__(self, kind):
        self.kind, self.random = kind, np.random.default_rng(0)
        self.is_quantized = kind.endswith(("q8", "u8"))
        self.dtype = "float32" if "float16" in kind else kind

    def draw(self, dtype, shape, limit):
        return self.random.integers(-limit, limit + 1, shape).astype(dtype)

    def draw_bytes(self, shape, encoding):
        dtype = np.uint8 if self.kind == "u8" else np.int8
        return Operand(self.random.integers(256, size=shape).astype(dtype), encoding=encoding)

    def data(self, *shape):
        if self.is_quantized:
            return self.draw_bytes(shape, (0.5, 117 if self.kind == "u8" else 3))
        if self.kind == "i16xi8":
            return Operand(self.draw(np.int16, shape, 255))
        return Operand(self.draw(self.dtype, shape, 11))

    def weights(self, *shape):
        if self.kind == "small_q8":
            return Operand(self.draw(np.int8, shape, 64), True, (0.25, 0))
        if self.is_quantized:
            return self.draw_bytes(shape, (0.25, 121 if self.kind == "u8" else 0)).constant()
        if self.kind == "i16xi8":
            return Operand(self.draw(np.int8, shape, 127))
        if self.kind == "float32":
            return Operand(self.draw(np.float32, shape, 4099))
        # Float16 holds none of the scaled ones.
        return Operand(
            self.data(*shape).values * (2**17 if self.kind == "stored_bfloat16" else 1), True
        )

    def bias(self, count):
        if self.dtype == "float32":
            return Operand(
                self.data(count).values * (2**17 if self.kind == "stored_bfloat16" else 1), True
            )
        encoding = (0.125, 0) if self.is_quantized else None
        return Operand(self.draw(np.int32, count, 999), is_constant=True, encoding=encoding)

    def result(self, scale=0.5):
        if self.is_quantized:
            return self.draw_bytes(0, (scale, 131 if self.kind == "u8" else -5))
        return Operand(np.zeros(0, np.int32 if self.kind == "i16xi8" else self.dtype))

    def product(self, depth):
        """A result whose steps are as fine as they can be while most sums fit."""
        return self.result(2.0 ** np.ceil(np.log2(12 * np.sqrt(max(depth, 1)))))


def slide(x, size, stride, dilation, pad, filler=0):
    """[N, H, W, C, KH, KW]"""
    x = np.pad(x, [(0, 0), pad, pad, (0, 0)], constant_values=filler)
    extent = (size - 1) * dilation + 1
    every = np.lib.stride_tricks.sliding_window_view(x, (extent, extent), (1, 2))
    return every[:, ::stride, ::stride, :, ::dilation, ::dilation]


def size_for(outputs, size, stride, dilation, pad):
    """The least input that gives that many outputs."""
    return max((outputs - 1) * stride + (size - 1) * dilation + 1 - sum(pad), 1)


def convolve(images, depth, channels, window, groups=1, is_depthwise=False, is_constant=True):
    """`images` are the results' batch, height and width. `depth` and `channels` are a group's."""
    size, stride, dilation, pad = window
    op = f"nn.{'depthwise_' * is_depthwise}conv2d % strides {[stride] * 2}"
    op += f" dilations {[dilation] * 2} padding {[*pad, *pad]}"

    def reference(x, weights, bias):
        taps = slide(x, *window)
        if is_depthwise:
            return np.einsum("nhwcij,ijc->nhwc", taps, weights[0]) + bias
        parts = zip(np.split(taps, groups, 3), np.split(weights, groups), strict=True)
        sums = [np.tensordot(part, own, ((4, 5, 3), (1, 2, 3))) for part, own in parts]
        return np.concatenate(sums, 3) + bias

    def make(maker):
        shape = (
            (1, size, size, channels) if is_depthwise else (groups * channels, size, size, depth)
        )
        weights, bias = maker.weights(*shape), maker.bias(groups * channels)
        inputs = channels if is_depthwise else groups * depth
        runs = [
            [
                maker.data(batch, size_for(height, *window), size_for(width, *window), inputs),
                weights.constant() if is_constant else weights,
                bias,
            ]
            for batch, height, width in images
        ]
        return Case(op, runs, reference, maker.product(size * size * depth))

    return make


def dynamic_images(pixels):
    """Up to two whole tiles and each remainder, and then other batches and heights."""
    return [(1, 2, width) for width in up_to(2 * pixels + 3)] + [(2, 9, 50), (0, 5, 5), (3, 1, 7)]


def convolutions(lanes, is_dynamic, kind):
    if is_dynamic:
        for index, window in enumerate(WINDOWS):
            channels = [19, lanes - 1, 2 * lanes, 3 * lanes + 1][index % 4]
            images = dynamic_images(TILE_PIXELS)
            yield convolve(images, 5 + index % 2, channels, window, is_constant=index % 3 == 1)
        return
    widths, depths = up_to(2 * TILE_PIXELS + 1), up_to(7)
    last = (TILE_VECTORS + 1) * lanes
    for channels, width, depth, window in spread(last, up_to(last), widths, depths, WINDOWS[:5]):
        yield convolve([(1, 2, width)], depth, channels, window)
    for vectors in up_to(TILE_VECTORS):
        for width, depth, window in spread(len(widths), widths, depths, WINDOWS):
            yield convolve([(1, 2, width)], depth, vectors * lanes, window)
    for channels, depth in spread(lanes + 1, up_to(lanes + 1), depths[1:]):
        yield convolve([(2, 2, 5)], depth, channels, WINDOWS[0], groups=2)


def deep_products(lanes, is_dynamic, kind):
    """Deep enough for a matrix unit, and for weights to be narrowed and unpacked."""
    # Winograd takes none of these.
    plain, strided, dilated = (4, 1, 1, (1, 2)), (3, 2, 1, (1, 1)), (2, 1, 3, (1, 2))
    if is_dynamic:
        rows = [0, 1, 2, 7, *around(16, 32, ROW_PIECE, 64), 131]
        yield multiply([(1, count, 64, 53) for count in rows], is_constant=True)
        yield convolve(dynamic_images(6), 16, 41, strided)
        yield multiply([(1, count, 147, 79) for count in rows], is_constant=True)
        yield convolve([(batch, 9, 10) for batch in (0, 1, 3)], 64, 33, plain)
        return
    rows, columns = [9, 16, 17, 33, 49, 95, 129, 200], [16, 17, 31, 33, 48, 79, 130]
    for count, depth, width in spread(12, rows, [64, 96, 39, 128, 144, 35, 73], columns):
        yield multiply([(1, count, depth, width)], is_constant=True)
    for side, depth, channels, window in spread(
        6, [3, 7, 12], [32, 7], columns, [strided, dilated]
    ):
        yield convolve([(1, side, side)], depth, channels, window, groups=1 + (side == 7))
    # A padded strip takes a tap, or a row of them, in whole passes.
    windows = [plain, strided, dilated, (5, 3, 1, (0, 2)), (2, 3, 1, (0, 0))]
    images = [(1, 7, 7), (2, 19, 30), (1, 3, 17)]
    for image, depth, channels, window in spread(20, images, [64, 16, 96, 48], columns, windows):
        yield convolve([image], depth, channels, window)
    # Several strips that are read where they lie, and several teams of blocks.
    yield multiply([(1, 144, 192, 40)], is_constant=True)
    yield multiply([(1, 48, 300, 330)], is_constant=True)


def transposed_convolutions(lanes, is_dynamic, kind):
    def reference(x, weights):
        batch, height, width, _ = x.shape
        full = np.zeros([batch, 2 * height + 1, 2 * width + 1, len(weights)])
        for i, j in np.ndindex(3, 3):
            full[:, i : i + 2 * height : 2, j : j + 2 * width : 2] += x @ weights[:, i, j].T
        return full[:, 1:, 1:]

    def case(images, channels):
        def make(maker):
            weights = maker.weights(channels, 3, 3, 3)
            runs = [[maker.data(*image, 3), weights] for image in images]
            op = "nn.transpose_conv2d % strides [2, 2] padding [1, 0, 1, 0]"
            return Case(op, runs, reference, maker.product(12))

        return make

    if is_dynamic:
        yield case(dynamic_images(TILE_PIXELS), 5)
        return
    for channels, width in spread(max(lanes, TILE_PIXELS) + 1, up_to(lanes + 1), up_to(13)):
        yield case([(1, 2, width)], channels)


def depthwise_convolutions(lanes, is_dynamic, kind):
    if is_dynamic:
        for index, window in enumerate(DEPTHWISE_WINDOWS):
            channels = [lanes + 3, lanes - 1, 2 * lanes][index % 3]
            images = dynamic_images(DEPTHWISE_PIXELS)
            yield convolve(images, 1, channels, window, is_depthwise=True, is_constant=index % 2)
        return
    widths = up_to(2 * DEPTHWISE_PIXELS + 1)
    for window in DEPTHWISE_WINDOWS:
        for channels, width in spread(
            max(2 * lanes + 1, len(widths)), up_to(2 * lanes + 1), widths
        ):
            yield convolve([(1, 2, width)], 1, channels, window, is_depthwise=True)


def winograd_convolutions(lanes, is_dynamic, kind):
    def case(images, depth, channels, pad, dilation=1, size=3):
        def make(maker):
            direct = convolve(images, depth, channels, (size, 1, dilation, pad))(maker)
            return replace(direct, tolerance=0 if maker.is_quantized else 1e-5)

        return make

    # Bytes go four at a time, and need more channels to gain.
    step, least = (1, 32) if "float" in kind else (4, 96)
    if is_dynamic:
        yield case(dynamic_images(TILE_PIXELS), least - 3 * step, least + 5, (2, 0))
        yield case(dynamic_images(TILE_PIXELS), least, least, (3, 3), dilation=3)
        return
    if step == 1:
        yield case([(1, 15, 18)], least + 3, least + 9, (2, 1), size=5)
    for dilation, rows, columns in (2, 32, 33), (3, 37, 35), (5, 40, 43):
        yield case([(1, rows, columns)], least, least + 1, (dilation, 1), dilation)
    pads = [(1, 1), (0, 0), (2, 0)]
    # Squares of 4, which a large image takes, and then of 2.
    for extra, (rows, columns), pad in spread(16, range(lanes), list(np.ndindex(4, 4)), pads):
        yield case([(1, 28 + rows, 32 + columns)], least + step * extra, least + 15 - extra, pad)
    for extra, columns, pad in spread(lanes * (step == 1), range(lanes), [5, 6], pads):
        yield case([(24, 2, columns)], 64 + extra, 79 - extra, pad)


def attend(sizes, key_size, value_size, mask=None, window=None, cap=0):
    """`sizes` are the queries and the keys. `mask` gives a shape from those."""

    def reference(query, key, value, terms=0):
        scores = query @ key.mT / 64
        scores = (cap * np.tanh(scores / cap) if cap else scores) + terms
        if window:
            ahead = np.arange(key.shape[-2]) - np.arange(query.shape[-2])[:, None]
            scores = np.where((ahead >= window[0]) & (ahead <= window[1]), scores, -np.inf)
        weights = np.exp(scores - scores.max(-1, keepdims=True, initial=-1e30))
        return weights @ value / np.maximum(weights.sum(-1, keepdims=True), 0.5)

    def make(maker):
        runs = [
            [
                maker.data(2, 2, queries, key_size),
                maker.data(2, 1, keys, key_size),
                maker.data(2, 1, keys, value_size),
            ]
            + ([maker.data(*mask(queries, keys))] if mask else [])
            for queries, keys in sizes
        ]
        op = (
            "nn.attention % scale 0.015625"
            + f" window {window} cap {cap:.1f} clears_hidden" * bool(window)
        )
        # Rounding a weight to bfloat16 changes it by up to 2^-8 of itself.
        return Case(
            op, runs, reference, maker.result(), 2**-8 if maker.kind == "bfloat16" else 1e-5
        )

    return make


def attentions(lanes, is_dynamic, kind):
    # Queries go in blocks of up to four vectors, or alone. Keys go 96 or 256 at a time.
    queries = [*up_to(6), *around(lanes, 2 * lanes, 4 * lanes), 5 * lanes + 3]
    sizes = spread(len(queries), queries, [257, 1, 5, 95, 96, 97, 2, 193, 30])
    forms = [
        {"key_size": 2 * lanes, "value_size": lanes},
        {"key_size": 7, "value_size": lanes + 3, "mask": lambda _, keys: (2, 1, 1, keys)},
        {"key_size": lanes + 1, "value_size": 5, "mask": lambda queries, keys: (queries, keys)},
        {"key_size": 8, "value_size": 9 * lanes, "window": [-100, -1], "cap": 2},
        {"key_size": 3, "value_size": 512, "window": [-2, 40]},
    ]
    if is_dynamic:
        yield from (attend([*sizes, (3, 0), (0, 3), (20, 0)], **form) for form in forms)
    else:
        yield from (attend([size], **form) for size in sizes for form in forms)
        # Keys beyond the cache are shared by several blocks of queries.
        for extra, form in zip([1, 4 * lanes + 3, 15 * lanes - 1], forms[:3], strict=True):
            yield attend([(128 * lanes + extra, 501)], 65, 67, form.get("mask"))


def large_attentions(lanes, is_dynamic, kind):
    """Large enough for a matrix unit, which takes up to 256 queries by 192 keys."""
    sizes = spread(9, [16, 17, 33, 64, 257, 290], [191, 16, 33, 385, 192, 50, 193])
    forms = [
        {"key_size": 64, "value_size": 32},
        {"key_size": 17, "value_size": 41, "mask": lambda _, keys: (2, 1, 1, keys)},
        {"key_size": 40, "value_size": 16, "mask": lambda queries, keys: (queries, keys)},
        {"key_size": 16, "value_size": 80, "window": [-100, -1], "cap": 2},
    ]
    if is_dynamic:
        yield from (attend([(5, 1), (1, 9), (20, 0), *sizes], **form) for form in forms)
    else:
        yield from (attend([size], **form) for size in sizes for form in forms)


def row_chains(lanes, is_dynamic, kind):
    def softmax(x):
        powers = np.exp(x - x.max(-1, keepdims=True))
        return powers / powers.sum(-1, keepdims=True)

    def normalize(x, scale, bias):
        return (x - x.mean(-1, keepdims=True)) / np.sqrt(
            x.var(-1, keepdims=True) + 0.5
        ) * scale + bias

    def rows(n):
        return [2, n % 70 + 2, n]

    return sweep(
        is_dynamic,
        [32, 33, 4 * lanes + 32, 100, 2049],
        apply("nn.softmax % axis 2", softmax, rows, tolerance=1e-6),
        apply(
            "nn.layer_norm % epsilon 0.5",
            normalize,
            rows,
            lambda n: [n],
            lambda n: [n],
            tolerance=1e-6,
        ),
    )


def multiply(sizes, flag="", is_constant=False, has_residual=False):
    """`sizes` are the batch of the second matrix, the rows, the depth and the columns."""

    def make(maker):
        def operands(batch, rows, depth, columns):
            rhs = maker.weights(batch, *((columns, depth) if flag else (depth, columns)))
            own = [maker.data(batch, rows, depth), rhs.constant() if is_constant else rhs]
            if not has_residual:
                return own
            return [
                *own,
                Operand(maker.draw(maker.result().values.dtype, (batch, rows, columns), 99)),
            ]

        runs = [operands(*size) for size in sizes]
        if runs[0][1].is_constant:
            runs = [[run[0], runs[0][1], *run[2:]] for run in runs]
        result = maker.product(max(size[2] for size in sizes))
        return Case(
            f"nn.matmul % {flag}",
            runs,
            lambda x, y: x @ (y.mT if flag else y),
            result,
            has_residual=has_residual,
        )

    return make


def matrix_products(lanes, is_dynamic, kind):
    rows = [*up_to(2 * TILE_PIXELS + 1), *around(ROW_PIECE, 2 * ROW_PIECE)]
    last, depths = (TILE_VECTORS + 1) * lanes, up_to(7)
    flags, takes_more = ["", "transpose_rhs"], kind in ("float32", "i16xi8")
    if is_dynamic:
        for flag, columns in zip(flags, [lanes + 1, 11 * lanes - 1], strict=True):
            yield multiply([(1, count, 5, columns) for count in [0, *rows]], flag, is_constant=True)
        # The other kinds' weights are constants.
        sizes = spread(last, [1, 2], [0, *rows], range(9), up_to(last))
        for flag in flags * takes_more:
            yield multiply(sizes, flag, has_residual=not flag)
        return
    for columns, count, depth, flag in spread(last, up_to(last), rows, depths, flags):
        yield multiply([(1, count, depth, columns)], flag, has_residual=takes_more and depth == 3)
    for vectors in up_to(TILE_VECTORS):
        for count, depth, flag in spread(len(rows), rows, depths, flags):
            yield multiply([(1, count, depth, vectors * lanes)], flag, is_constant=True)
    # Only a row or two take the widest tiles.
    for columns, count, depth in spread(4 * lanes, range(5 * lanes, 9 * lanes), [1, 2], depths):
        yield multiply([(1, count, depth, columns + 1)], is_constant=True)


def apply(op, reference, *shapes, scale=0.5, tolerance=0):
    """Each of `shapes` is a function from a size to an operand's shape."""

    def for_sizes(sizes):
        def make(maker):
            runs = [[maker.data(*shape(size)) for shape in shapes] for size in sizes]
            return Case(op, runs, reference, maker.result(scale), tolerance)

        return make

    return for_sizes


def sweep(is_dynamic, sizes, *ops):
    """A dynamic case takes all sizes, and each fixed case one."""
    groups = [sizes] if is_dynamic else [[size] for size in sizes]
    return [op(group) for op in ops for group in groups]


def elementwise_ops(lanes, is_dynamic, kind):
    # The loop takes two vectors at a time.
    sizes = [*up_to(4 * lanes + 1), *around(ELEMENT_PIECE)] + [0] * is_dynamic
    pad = "nn.pad constant % low [1, 2] high [0, 1]"
    ops = [
        apply("nn.sub %", np.subtract, lambda n: [n], lambda n: [n]),
        apply("nn.mul %", np.multiply, lambda n: [3, n], lambda n: [3, 1], scale=16),
        # A short last axis is interleaved.
        *(
            apply("nn.max %", np.maximum, lambda n, k=k: [n, k], lambda n: [n, 1])
            for k in (2, 3, 4)
        ),
        apply("nn.transpose % permutation [1, 0]", np.transpose, lambda n: [n, 5]),
        # Squares are transposed in registers.
        apply("nn.transpose % permutation [1, 0]", np.transpose, lambda n: [n, 2 * lanes + 1]),
        apply("nn.transpose % permutation [2, 1, 0]", np.transpose, lambda n: [lanes + 3, 2, n]),
        apply(pad, lambda x: np.pad(x, [(1, 0), (2, 1)]), lambda n: [2, n]),
    ]
    if kind.startswith("float"):
        ops.append(apply("nn.tanh %", np.tanh, lambda n: [n], tolerance=1e-6))
    return sweep(is_dynamic, sizes, *ops)


def casts(lanes, is_dynamic, kind):
    """LLVM has a way of its own for many a pair of types and odd number of lanes."""

    def cast_to(dtype):
        def for_sizes(sizes):
            def make(maker):
                runs = [[Operand(abs(maker.data(size).values))] for size in sizes]
                return Case("nn.cast %", runs, lambda x: x, Operand(np.zeros(0, dtype)))

            return make

        return for_sizes

    others = [dtype for dtype in NUMBERS if dtype != kind]
    return sweep(is_dynamic, up_to(2 * lanes + 1), *map(cast_to, others))


def reductions(lanes, is_dynamic, kind):
    def reduce(name, axes, shape):
        function = getattr(np, name)
        op = f"nn.reduce {name} % axes {axes}"
        return apply(
            op,
            lambda x: function(x, tuple(axes), keepdims=True),
            shape,
            scale=8 if name == "sum" else 0.5,
        )

    # Four vectors go at a time, along the terms or along the results.
    sizes = [*up_to(8 * lanes + 1), *around(TERM_PIECE)]
    extremes = [reduce("max", [1], lambda n: [2, n]), reduce("min", [0], lambda n: [3, n])]
    sums = [reduce("sum", [1], lambda n: [2, n]), reduce("sum", [0], lambda n: [n % 9 + 1, n])]
    sums += [reduce("sum", [0, 2], lambda n: [n % 4, 2, n])]
    if is_dynamic:
        sums += [reduce("sum", axes, lambda n: [n % 4, n % 7, n]) for axes in ([1], [0, 1, 2])]
    return sweep(is_dynamic, sizes, *extremes) + sweep(is_dynamic, sizes + [0] * is_dynamic, *sums)


def pools(lanes, is_dynamic, kind):
    def pool(name, combine, tolerance):
        return apply(
            f"nn.{name}_pool2d % window [3, 3] strides [2, 2] padding [1, 1, 1, 1]",
            lambda x: combine(slide(x, 3, 2, 1, (1, 1), np.nan), (4, 5)),
            lambda n: [n % 3 if is_dynamic else 1, n % 4 + 1, n % 9 + 1, n],
            tolerance=tolerance,
        )

    # A quantised mean may round either way at a tie.
    ops = [pool("max", np.nanmax, 0), *[pool("avg", np.nanmean, 1e-6)] * (kind != "q8")]
    return sweep(is_dynamic, up_to(5 * lanes), *ops)


def concatenations(lanes, is_dynamic, kind):
    def join(axis, *shapes):
        return apply(f"nn.concat % axis {axis}", lambda *x: np.concatenate(x, axis), *shapes)

    rows = join(1, lambda n: [3, n], lambda n: [3, n % 3], lambda n: [3, 2 * n + 1])
    lists = join(0, lambda n: [n], lambda n: [n + 1])
    return sweep(is_dynamic, up_to(4 * lanes + 1), rows, lists)


def scatter(sizes):
    def reference(x, indices, updates):
        for row, column in np.ndindex(indices.shape):
            if 0 <= indices[row, column] < x.shape[1]:
                x[row, indices[row, column]] += updates[row, column]
        return x

    def make(maker):
        runs = [
            [maker.data(2, n), Operand(maker.draw(np.int32, (2, n + 2), n)), maker.data(2, n + 2)]
            for n in sizes
        ]
        return Case("nn.scatter % axis 1 combine sum", runs, reference, maker.result())

    return make


def top_k(sizes):
    def make(maker):
        runs = [[maker.data(2, n + 2)] for n in sizes]
        indices = Operand(np.int32([]))
        return Case("nn.top_k % k 3", runs, lambda x: np.argsort(-x, kind="stable")[:, :3], indices)

    return make


def suppress(sizes):
    def reference(boxes, scores, least, most):
        def overlap(a, b):
            shared = np.prod(np.maximum(np.minimum(a[2:], b[2:]) - np.maximum(a[:2], b[:2]), 0))
            return shared / (np.prod(a[2:] - a[:2]) + np.prod(b[2:] - b[:2]) - shared)

        taken = []
        for box in np.argsort(-scores[0], kind="stable"):
            if scores[0, box] > least and all(overlap(boxes[box], boxes[i]) <= most for i in taken):
                taken.append(box)
        return np.array([(taken + [-1] * 5)[:5]])

    def make(maker):
        def operands(count):
            corners = maker.draw(np.float32, (count, 2), 3)
            # Boxes of one size have few overlaps, and none is near this bound.
            bounds = [Operand(np.array(bound, np.float32)) for bound in (-5, 0.3)]
            return [Operand(np.hstack([corners, corners + 4])), maker.data(1, count), *bounds]

        op = "nn.non_max_suppression % count 5"
        return Case(op, [operands(n) for n in sizes], reference, Operand(np.int32([])))

    return make


def serial_procedures(lanes, is_dynamic, kind):
    ops = [scatter, top_k, *[suppress] * (kind == "float32")]
    ops += [
        apply(f"nn.cumsum % axis {a}", lambda x, a=a: x.cumsum(a), lambda n: [3, n]) for a in (0, 1)
    ]
    return sweep(is_dynamic, up_to(lanes + 1), *ops)
