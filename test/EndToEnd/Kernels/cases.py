"""For each kernel, the sizes that leave every remainder of its tiles and vectors.

A family takes the lanes of a vector, whether sizes are dynamic and the kind of elements. It gives a
function for each case, which makes it with a `Maker`, so that a case that is not run costs nothing.
"""

import itertools

import numpy as np

from Kernels.tester import Case, Operand

# A register tile has up to 12 pixels by 4 vectors of channels, or 2 by 8.
TILE_PIXELS, TILE_VECTORS = 12, 4
# A depthwise tile has up to 8 pixels by one vector.
DEPTHWISE_PIXELS = 8
# A matrix product's rows, an elementwise op's elements and a sum's terms go in pieces of these.
ROW_PIECE, ELEMENT_PIECE, TERM_PIECE = 48, 512, 2048
# Size, stride, dilation, and the padding before and after.
WINDOWS = [(3, 1, 1, (1, 1)), (1, 1, 1, (0, 0)), (3, 2, 1, (0, 1)), (3, 1, 2, (0, 0))]
WINDOWS += [(1, 2, 1, (0, 0)), (9, 3, 1, (4, 6))]


def up_to(last):
    return range(1, last + 1)


def around(*pieces):
    return [piece + offset for piece in pieces for offset in (-1, 0, 1)]


def spread(count, *lists):
    """The first `count` entries of each list side by side, where a short one begins again."""
    return list(itertools.islice(zip(*map(itertools.cycle, lists), strict=True), count))


class Maker:
    """Random operands of one kind: a dtype's name, "q8" for quantised int8, or "i16xi8".

    Floats are small whole numbers and scales are powers of two, so sums are exact in any order.
    """

    def __init__(self, kind):
        self.kind, self.random = kind, np.random.default_rng(0)

    def draw(self, dtype, shape, limit):
        return self.random.integers(-limit, limit + 1, shape).astype(dtype)

    def data(self, *shape):
        if self.kind == "q8":
            return Operand(self.draw(np.int8, shape, 127), encoding=(0.5, 3))
        if self.kind == "i16xi8":
            return Operand(self.draw(np.int16, shape, 255))
        return Operand(self.draw(self.kind, shape, 11))

    def weights(self, *shape):
        if self.kind == "float32":
            return self.data(*shape)
        weights = self.draw(np.int8, shape, 127)
        return (
            Operand(weights, encoding=(0.25, 0)).constant()
            if self.kind == "q8"
            else Operand(weights)
        )

    def bias(self, count):
        if self.kind == "float32":
            return self.data(count).constant()
        encoding = (0.125, 0) if self.kind == "q8" else None
        return Operand(self.draw(np.int32, count, 999), is_constant=True, encoding=encoding)

    def result(self, scale=0.5):
        if self.kind == "q8":
            return Operand(np.int8([]), encoding=(scale, -5))
        return Operand(np.zeros(0, np.int32 if self.kind == "i16xi8" else self.kind))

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
        for index, window in enumerate(WINDOWS):
            channels = [lanes + 3, lanes - 1, 2 * lanes][index % 3]
            images = dynamic_images(DEPTHWISE_PIXELS)
            yield convolve(images, 1, channels, window, is_depthwise=True, is_constant=index % 2)
        return
    widths = up_to(2 * DEPTHWISE_PIXELS + 1)
    for window in WINDOWS:
        for channels, width in spread(
            max(2 * lanes + 1, len(widths)), up_to(2 * lanes + 1), widths
        ):
            yield convolve([(1, 2, width)], 1, channels, window, is_depthwise=True)


def winograd_convolutions(lanes, is_dynamic, kind):
    def case(images, depth, channels, pad):
        def make(maker):
            direct = convolve(images, depth, channels, (3, 1, 1, pad))(maker)
            return Case(direct.op, direct.runs, direct.reference, direct.result, tolerance=1e-5)

        return make

    if is_dynamic:
        yield case(dynamic_images(TILE_PIXELS), 19, 21, (2, 0))
        return
    pads = [(1, 1), (0, 0), (2, 0)]
    # Squares of 4, which a large image takes, and then of 2.
    for extra, (rows, columns), pad in spread(16, range(lanes), list(np.ndindex(4, 4)), pads):
        yield case([(1, 16 + rows, 20 + columns)], 32 + extra, 47 - extra, pad)
    for extra, columns, pad in spread(lanes, range(lanes), [5, 6], pads):
        yield case([(24, 2, columns)], 64 + extra, 79 - extra, pad)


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
    flags, takes_more = ["", "transpose_rhs"], kind != "q8"
    if is_dynamic:
        for flag, columns in zip(flags, [lanes + 1, 4 * lanes - 1], strict=True):
            yield multiply([(1, count, 5, columns) for count in [0, *rows]], flag, is_constant=True)
        # Quantised weights are constants.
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
        apply(pad, lambda x: np.pad(x, [(1, 0), (2, 1)]), lambda n: [2, n]),
    ]
    if kind.startswith("float"):
        ops.append(apply("nn.tanh %", np.tanh, lambda n: [n], tolerance=1e-6))
    return sweep(is_dynamic, sizes, *ops)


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
