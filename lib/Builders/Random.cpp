#include "nn/Builders/Random.h"

#include "nn/Builders/Complex.h"
#include "nn/Builders/Expr.h"
#include "nn/Builders/Numeric.h"

using namespace mlir;

namespace nn {

static Type getUnsigned(GraphBuilder &b, unsigned bits) {
  return b.getIntegerType(bits, /*isSigned=*/false);
}

/// The low word and the high.
static std::pair<Expr, Expr> split(Expr x) {
  Type word = getUnsigned(x.getBuilder(), 32);
  return {x.as(word), x.apply<ShiftRightOp>(32.0).as(word)};
}

static Expr countFrom(GraphBuilder &b, Value counter, int64_t blocks) {
  return Expr(b, counter) + b.convert(b.iota(blocks), getUnsigned(b, 64));
}

static Value interleave(GraphBuilder &b, SmallVector<Value> words,
                        int64_t blocks, int64_t count) {
  for (Value &each : words)
    each = b.reshape(each, {blocks, 1});
  Value all = b.reshape(b.concat(words, 1), {blocks * std::ssize(words)});
  return sliceAxis(b, all, 0, 0, count);
}

Value drawPhilox(GraphBuilder &b, Value key, Value counter, Value stream,
                 int64_t count) {
  int64_t blocks = llvm::divideCeil(count, 4);
  auto [k0, k1] = split({b, key});
  auto [x0, x1] = split(countFrom(b, counter, blocks));
  auto [x2, x3] = split({b, stream});
  for (int round = 0; round < 10; ++round) {
    auto [low0, high0] = split(x0.as(getUnsigned(b, 64)) * double{0xd2511f53});
    auto [low2, high2] = split(x2.as(getUnsigned(b, 64)) * double{0xcd9e8d57});
    x0 = high2.apply<XorOp>(x1).apply<XorOp>(k0);
    x2 = high0.apply<XorOp>(x3).apply<XorOp>(k1);
    x1 = low2;
    x3 = low0;
    k0 = k0 + double{0x9e3779b9};
    k1 = k1 + double{0xbb67ae85};
  }
  return interleave(b, {x0, x1, x2, x3}, blocks, count);
}

Value drawThreefry(GraphBuilder &b, Value key, Value counter, int64_t count) {
  constexpr std::array<double, 8> rotations{13, 15, 26, 6, 17, 29, 16, 24};
  int64_t blocks = llvm::divideCeil(count, 2);
  auto [k0, k1] = split({b, key});
  std::array keys{k0, k1, k0.apply<XorOp>(k1).apply<XorOp>(double{0x1bd11bda})};
  auto [x0, x1] = split(countFrom(b, counter, blocks));
  for (int round = 0;; ++round) {
    if (int turn = round / 4; round % 4 == 0) {
      x0 = x0 + keys[turn % 3];
      x1 = x1 + (keys[(turn + 1) % 3] + Dim(turn));
    }
    if (round == 20)
      return interleave(b, {x0, x1}, blocks, count);
    double bits = rotations[round % 8];
    x0 = x0 + x1;
    Expr high = x1.apply<ShiftLeftOp>(bits);
    x1 = high.apply<OrOp>(x1.apply<ShiftRightOp>(32 - bits)).apply<XorOp>(x0);
  }
}

Value toFractions(GraphBuilder &b, Value bits, FloatType type) {
  double range = std::ldexp(1.0, type.getFPMantissaWidth() - 1);
  return (Expr(b, bits) & (range - 1)).as(type) * (1 / range);
}

// A sample is the number of classes whose running total it has passed.
Value drawClasses(GraphBuilder &b, Value logits, Value words, int64_t samples,
                  Type element) {
  if (b.hasFailed())
    return {};
  Dims shape{dimsOf(logits)[0], samples};
  // The first word of each pair is the high one.
  words = Expr(b, words).reshape({shape.product(), 2}).slice(1, 1, 2, -1);
  Expr draws(
      b, toFractions(b, reinterpret(b, words, b.getI64Type()), b.getF64Type()));

  Expr x(b, logits);
  Expr chances(b, b.make<SoftmaxOp>(x.where(x < INFINITY, -INFINITY), 1));
  Expr totals(b, b.make<CumSumOp>(chances.as(b.getF64Type()), 1));
  draws = draws.reshape(shape) * totals.reduce(Reduction::Max, 1);
  Expr totalsByRow = totals.expand(1);
  return (totalsByRow <= draws.expand(2)).as(element).sum(2).reshape(shape);
}

} // namespace nn
