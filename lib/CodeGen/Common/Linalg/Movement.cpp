#include "Lowering.h"

using namespace mlir;
using namespace nn;

static Value itself(ValueRange elements) { return elements.front(); }

static Value lower(LinalgBuilder &, ReshapeOp op) { return op; }

static Value lower(LinalgBuilder &b, CopyOp op) {
  return b.map(op.getType(), op.getInput(), itself);
}

static Value lower(LinalgBuilder &b, BroadcastOp op) {
  return b.map(op.getType(), op.getInput(), itself);
}

static Value lower(LinalgBuilder &b, TransposeOp op) {
  AffineMap toResult =
      AffineMap::getPermutationMap(op.getPermutation(), op.getContext());
  return b.map(op.getType(), op.getInput(), inversePermutation(toResult),
               itself);
}

static Value lower(LinalgBuilder &b, SliceOp op) {
  if (op.getContiguousOffset())
    return op;
  return b.generate(op.getType(), [&](ValueRange position) {
    SmallVector<Value> source;
    for (auto [i, start, stride] :
         llvm::zip(position, op.getStarts(), op.getStrides()))
      source.push_back(b.scale(i, stride, start));
    return b.load(op.getInput(), source);
  });
}

/// LLVM's time grows with the square of a kernel's inputs, so many are joined
/// in groups first.
static Value lower(LinalgBuilder &b, ConcatOp op) {
  constexpr size_t maxInputs = 32;
  if (op.getInputs().size() <= maxInputs)
    return op;
  SmallVector<Value> parts = op.getInputs();
  while (parts.size() > 1) {
    SmallVector<Value> groups;
    for (size_t first = 0; first < parts.size(); first += maxInputs) {
      ValueRange group =
          ArrayRef(parts).drop_front(first).take_front(maxInputs);
      Dims shape = dimsOf(op);
      shape[op.getAxis()] = 0;
      for (Value part : group)
        shape[op.getAxis()] += dimsOf(part)[op.getAxis()];
      groups.push_back(b.op<ConcatOp>(getTensorType(shape, elementTypeOf(op)),
                                      group, op.getAxis()));
    }
    parts = groups;
  }
  return parts.front();
}

/// Folds `i`, which may lie past either end, back into [0, size).
static Value bringInside(LinalgBuilder &b, Value i, Dim size, PadMode mode) {
  if (mode == PadMode::Edge)
    return b.op<arith::MinSIOp>(b.op<arith::MaxSIOp>(i, b.index(0)),
                                b.index(size - 1));
  if (mode == PadMode::Wrap) {
    Value period = b.index(maxOf(size, 1));
    Value rest = b.op<arith::RemSIOp>(i, period);
    return b.op<arith::RemUIOp>(b.op<arith::AddIOp>(rest, period), period);
  }
  int64_t repeatsEdge = mode == PadMode::Symmetric;
  i = b.op<arith::MaxSIOp>(i, b.scale(i, -1, -repeatsEdge));
  return b.op<arith::MinSIOp>(i, b.scale(i, -1, 2 * size - 2 + repeatsEdge));
}

static Value lower(LinalgBuilder &b, PadOp op) {
  return b.generate(op.getType(), [&](ValueRange position) {
    SmallVector<Value> source;
    Shape checked;
    for (auto [axis, i, size, low, high] : llvm::enumerate(
             position, dimsOf(op.getInput()), op.getLow(), op.getHigh())) {
      source.push_back(b.scale(i, 1, -low));
      if (low == 0 && high == 0)
        continue;
      if (op.getMode() == PadMode::Constant)
        checked.push_back(axis);
      else
        source.back() = bringInside(b, source.back(), size, op.getMode());
    }
    Value padding = op.getValue();
    Value otherwise =
        padding
            ? b.load(padding, SmallVector<Value>(rankOf(padding), b.index(0)))
            : b.number(getStorageType(elementTypeOf(op)), 0);
    return b.load(op.getInput(), source, checked, otherwise);
  });
}

namespace {
/// Maps positions on one axis of a resized image back to the input. It does so
/// in float32, as the models' own runtimes do, so that ties fall the same way.
/// Only the weights of float64 pixels have more digits.
class Sampler {
public:
  Sampler(LinalgBuilder &b, ResizeOp op, int axis, Value position)
      : b(b), sampling(op.getSampling()), size(dimsOf(op.getInput())[axis]) {
    Dim resized = dimsOf(op)[axis];
    Dim corner = sampling == Sampling::AlignCorners ? lessFlag(1, resized) : 0;
    bool isWide = op.getInterpolation() == Interpolation::Linear &&
                  elementTypeOf(op).isF64();
    scaled = b.toFloat(position, isWide ? b.getF64Type() : b.getF32Type());
    Value span = b.sizeLike(scaled, size - corner);
    Value step = b.createOrFold<arith::DivFOp>(
        span, b.sizeLike(scaled, resized - corner));
    if (sampling == Sampling::HalfPixel)
      scaled = plus(scaled, 0.5);
    scaled = b.op<arith::MulFOp>(scaled, step);
  }

  Value nearest() {
    return pixelAt(sampling == Sampling::AlignCorners ? plus(scaled, 0.5)
                                                      : scaled);
  }

  /// `sample` of the two neighbouring pixels, weighted by their nearness.
  Value interpolate(function_ref<Value(Value)> sample) {
    Value point = sampling == Sampling::HalfPixel
                      ? b.clamp(plus(scaled, -0.5), 0, INFINITY)
                      : scaled;
    Value before = pixelAt(point);
    Value weight =
        b.op<arith::SubFOp>(point, b.toFloat(before, point.getType()));
    Value first = sample(before);
    Value second = sample(inside(b.scale(before, 1, 1)));
    // Not as a difference of the two, which would turn an infinity into NaN.
    Value rest = b.op<arith::SubFOp>(b.like(weight, 1), weight);
    return b.op<math::FmaOp>(second, weight, b.op<arith::MulFOp>(first, rest));
  }

private:
  Value plus(Value x, double c) { return b.op<arith::AddFOp>(x, b.like(x, c)); }
  Value inside(Value i) { return b.op<arith::MinSIOp>(i, b.index(size - 1)); }
  Value pixelAt(Value point) {
    return inside(b.op<arith::IndexCastOp>(
        b.getIndexType(), b.op<arith::FPToSIOp>(b.getI64Type(), point)));
  }

  LinalgBuilder &b;
  Sampling sampling;
  Dim size;
  Value scaled;
};
} // namespace

static Value lower(LinalgBuilder &b, ResizeOp op) {
  return b.generate(op.getType(), [&](ValueRange position) {
    Sampler rows(b, op, 1, position[1]), columns(b, op, 2, position[2]);
    auto pixel = [&](Value row, Value column) {
      return b.load(op.getInput(), {position[0], row, column, position[3]});
    };
    if (op.getInterpolation() == Interpolation::Nearest) {
      Value row = rows.nearest();
      return pixel(row, columns.nearest());
    }
    return rows.interpolate([&](Value row) {
      return columns.interpolate(
          [&](Value column) { return pixel(row, column); });
    });
  });
}

void nn::attachMovementLowerings(MLIRContext &context) {
  attachLowering(context,
                 [](LinalgBuilder &b, auto op) -> decltype(lower(b, op)) {
                   return lower(b, op);
                 });
}
