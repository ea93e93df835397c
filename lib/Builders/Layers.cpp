#include "nn/Builders/Layers.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "nn/Builders/Expr.h"
#include "nn/Dialect/Utils/Constants.h"
#include "nn/Dialect/Utils/Quantization.h"

using namespace mlir;

namespace nn {

Dims getSameMargins(Dim length, int64_t extent, int64_t stride) {
  // Where the margin in front is the same for all lengths, the widest one
  // behind serves them all, as it adds no window.
  int64_t least = std::max<int64_t>(extent - stride, 0), most = extent - 1;
  if (!length.isStatic() && least / 2 == most / 2)
    return {most / 2, most - most / 2};
  Dim total = (ceilDiv(length, stride) - 1) * stride + extent - length;
  if (extent < stride)
    total = maxOf(total, 0);
  return {floorDiv(total, 2), total - floorDiv(total, 2)};
}

Shape padIfDynamic(GraphBuilder &b, Value &image, const Dims &margins,
                   Value filler) {
  if (margins.isStatic())
    return margins.getStatic();
  image = b.make<PadOp>(image, filler, PadMode::Constant,
                        Dims{0, margins[0], margins[2], 0},
                        Dims{0, margins[1], margins[3], 0});
  return Shape(4, 0);
}

Value poolMaxima(GraphBuilder &b, Value image, const PoolWindow &window,
                 Activation activation) {
  Shape padding =
      padIfDynamic(b, image, window.margins, b.like(image, -INFINITY));
  return b.make<MaxPool2DOp>(image, window.size, window.strides, padding,
                             activation);
}

Value poolAverages(GraphBuilder &b, Value image, const PoolWindow &window,
                   Activation activation) {
  auto pool = [&](Value input, Activation clamp) {
    Shape padding = padIfDynamic(b, input, window.margins);
    return b.make<AvgPool2DOp>(input, window.size, window.strides, padding,
                               clamp);
  };
  if (window.margins.isStatic() || !image)
    return pool(image, activation);
  // Zeros in front of the pool count, so each mean is divided by the part of
  // its window that lies in the image.
  Value ones =
      fillLike(b, image, {1, dimsOf(image)[1], dimsOf(image)[2], 1}, 1);
  Value means = pool(image, Activation::None);
  return b.make<DivOp>(means, pool(ones, Activation::None), activation);
}

static Value regroup(GraphBuilder &b, Value input, const Dims &split,
                     ArrayRef<int64_t> permutation, const Dims &merged) {
  return b.reshape(b.transpose(b.reshape(input, split), permutation), merged);
}

Value moveDepthToSpace(GraphBuilder &b, Value image, int64_t block) {
  if (b.hasFailed())
    return {};
  Dims shape = dimsOf(image);
  Dim depth = floorDiv(shape[3], block * block);
  return regroup(b, image, {shape[0], shape[1], shape[2], block, block, depth},
                 {0, 1, 3, 2, 4, 5},
                 {shape[0], shape[1] * block, shape[2] * block, depth});
}

Value moveSpaceToDepth(GraphBuilder &b, Value image, int64_t block) {
  if (b.hasFailed())
    return {};
  Dims shape = dimsOf(image);
  Dim height = floorDiv(shape[1], block), width = floorDiv(shape[2], block);
  return regroup(b, image, {shape[0], height, block, width, block, shape[3]},
                 {0, 1, 3, 2, 4, 5},
                 {shape[0], height, width, block * block * shape[3]});
}

/// From [batch, count 0, block 0, count 1, block 1, ..., other axes]
/// to [block 0, block 1, ..., batch, count 0, count 1, ..., other axes].
static Shape getPermutationToBatch(int64_t rank, int64_t spatial) {
  Shape permutation;
  for (int64_t axis = 0; axis < spatial; ++axis)
    permutation.push_back(2 * axis + 2);
  permutation.push_back(0);
  for (int64_t axis = 0; axis < spatial; ++axis)
    permutation.push_back(2 * axis + 1);
  permutation.append(axesBetween(2 * spatial + 1, rank + spatial));
  return permutation;
}

Value moveSpaceToBatch(GraphBuilder &b, Value input, ArrayRef<int64_t> block) {
  if (b.hasFailed())
    return {};
  Dims shape = dimsOf(input), split{shape[0]}, merged = shape;
  for (auto [axis, side] : llvm::enumerate(block)) {
    merged[0] *= side;
    merged[axis + 1] = floorDiv(shape[axis + 1], side);
    split.append({merged[axis + 1], side});
  }
  return regroup(b, input, split.join(shape.dropFront(block.size() + 1)),
                 getPermutationToBatch(shape.size(), block.size()), merged);
}

Value moveBatchToSpace(GraphBuilder &b, Value input, ArrayRef<int64_t> block) {
  if (b.hasFailed())
    return {};
  Dims merged = dimsOf(input);
  merged[0] = floorDiv(merged[0], Dims(block).product());
  Dims split = Dims(block).join(merged);
  for (auto [axis, side] : llvm::enumerate(block))
    merged[axis + 1] *= side;
  return regroup(b, input, split,
                 invertPermutationVector(
                     getPermutationToBatch(merged.size(), block.size())),
                 merged);
}

Value getNorm(GraphBuilder &b, Value input, int64_t axis) {
  constexpr float minNorm = 1e-6F;
  return b.clamp(Expr(b, input).pow(2).sum(axis).pow(0.5), minNorm, INFINITY);
}

Value normalizeResponse(GraphBuilder &b, Value input, int64_t axis,
                        int64_t radius, Value bias, Value alpha, Value beta) {
  if (b.hasFailed())
    return {};
  Shape margin(rankOf(input), 0), ones(rankOf(input), 1), window = ones;
  Dim size = dimsOf(input)[axis];
  margin[axis] = size.isStatic() ? std::min(radius, size.getStatic()) : radius;
  window[axis] = 2 * margin[axis] + 1;
  Expr x(b, input);
  Expr sums(b, reduceWindows(b, b.padWithZeros(x * x, margin, margin),
                             Reduction::Sum, window, ones, ones));
  return x * (sums * alpha + bias).apply<PowOp>(-Expr(b, beta));
}

Value scaleIntegers(GraphBuilder &b, Value integers, ArrayRef<double> scales,
                    int64_t axis) {
  if (b.hasFailed())
    return {};
  auto storage = cast<IntegerType>(elementTypeOf(integers));
  ElementsAttr data = getConstantElements(integers);
  // MLIR's quantised types have no 64-bit storage.
  if (data && storage.isSignless() && storage.getWidth() <= 32) {
    Quantization type = Quantization::storedAs(storage);
    type.scales.assign(scales);
    type.zeroPoints.assign(scales.size(), 0);
    if (scales.size() > 1)
      type.axis = axis;
    return dequantize(b,
                      b.constant(typeOf(integers).clone(type.getType()), data));
  }
  Shape shape(rankOf(integers) - axis, 1);
  shape.front() = std::ssize(scales);
  Expr steps = Expr(b, integers).toReal();
  return steps * b.floats(shape, llvm::to_vector_of<float>(scales));
}

Value roundToBFloat16(GraphBuilder &b, Value input) {
  Expr real = Expr(b, input).toReal();
  Expr bits = real.with(b.makeAs<BitcastOp>(b.getI32Type(), real));
  Expr parity = bits.apply<ShiftRightOp>(16.0).apply<AndOp>(1.0);
  Expr rounded = (bits + parity + 0x7FFF).apply<AndOp>(-0x10000);
  return real.is(Comparison::Equal, real)
      .choose(b.makeAs<BitcastOp>(b.getF32Type(), rounded), real);
}

std::pair<Dim, Dim> resolveRange(std::optional<Dim> begin,
                                 std::optional<Dim> end, Dim stride,
                                 Dim length) {
  Dim forwards = lessFlag(0, stride);
  Dim low = forwards - 1, high = low + length;
  auto resolve = [&](std::optional<Dim> index, Dim otherwise) {
    return index ? clampDim(countFromEnd(*index, length), low, high)
                 : otherwise;
  };
  Dim first = resolve(begin, high - forwards * length);
  Dim last = resolve(end, low + forwards * length);
  return {first, maxOf(ceilDiv(last - first, stride), 0)};
}

} // namespace nn
