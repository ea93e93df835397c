#include "nn/Builders/Normalization.h"

#include "nn/Builders/Complex.h"
#include "nn/Builders/Expr.h"
#include "nn/Builders/Windows.h"

using namespace mlir;

namespace nn {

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

} // namespace nn
