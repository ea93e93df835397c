// Fast Fourier transforms of any length, as graph ops on [rows, length].

#include "nn/Builders/Fourier.h"

#include "nn/Builders/ControlFlow.h"
#include "nn/Builders/Expr.h"
#include "nn/Builders/Indexing.h"
#include "nn/Dialect/Shape/Symbols.h"
#include "nn/Dialect/Utils/Constants.h"

#include <numbers>

using namespace mlir;
using namespace nn;

/// Up to these lengths, a matrix product is faster than more passes.
constexpr int64_t kMaxDirectLength = 64, kMaxDirectPrime = 256, kMaxRadix = 20;

static ComplexParts mapParts(ComplexParts x, function_ref<Value(Value)> move) {
  return {move(x.real), x.imaginary ? move(x.imaginary) : Value()};
}

static ComplexParts swapParts(ComplexParts x) { return {x.imaginary, x.real}; }

/// Exactly 0 at odd quarters, so that a real bin's phase has no noise.
static double cosineOfFraction(int64_t numerator, int64_t denominator) {
  int64_t folded = std::min(numerator, denominator - numerator);
  return std::sin(std::numbers::pi * (denominator - 4 * folded) /
                  (2 * denominator));
}

/// The largest small factor, or else the least prime one. 0 if that is too
/// large.
static int64_t chooseRadix(int64_t length) {
  int64_t radix = 0;
  for (int64_t next = 2; next <= (radix ? kMaxRadix : kMaxDirectPrime); ++next)
    if (length % next == 0)
      radix = next;
  return radix;
}

namespace {
class FourierBuilder {
public:
  FourierBuilder(GraphBuilder &b, Type element) : b(b), element(element) {}

  ComplexParts transform(ComplexParts x) {
    if (b.hasFailed())
      return {};
    int64_t length = shapeOf(x.real)[1];
    if (length < 0)
      return transformDynamic(x);
    if (length <= kMaxDirectLength)
      return multiplyByRoots(x);
    if (int64_t radix = chooseRadix(length))
      return radix == length ? multiplyByRoots(x) : factor(x, radix);
    return convolveWithChirp(x, llvm::PowerOf2Ceil(2 * length - 1),
                             [&](ComplexParts y) { return transform(y); });
  }

private:
  Expr count(Dim size, int64_t axis = 0, int64_t rank = 1) {
    return Expr(b, b.iota(size, axis, rank)).as(b.getI64Type());
  }

  ComplexParts reshape(ComplexParts x, const Dims &shape) {
    return mapParts(x, [&](Value part) { return b.reshape(part, shape); });
  }

  /// exp(-2 pi i powers / period)
  ComplexParts getRoots(Expr powers, Dim period) {
    powers = powers % period;
    if (b.hasFailed())
      return {};
    if (!getConstantElements(powers) || !period.isStatic()) {
      Expr angles =
          powers.as(b.getF64Type()) / period * (-2 * std::numbers::pi);
      return {angles.apply<CosOp>().as(element),
              angles.apply<SinOp>().as(element)};
    }
    ConstantBytes data(getConstantElements(powers));
    auto tabulate = [&](int64_t quarterTurns) {
      int64_t turn = 4 * period.getStatic();
      std::vector<double> values;
      for (int64_t i : llvm::seq(typeOf(powers).getNumElements()))
        values.push_back(cosineOfFraction(
            (4 * data.at<int64_t>(i) + quarterTurns * period.getStatic()) %
                turn,
            turn));
      ArrayRef bytes(reinterpret_cast<const char *>(values.data()),
                     values.size() * sizeof(double));
      return b.convert(b.constant(typeOf(powers).clone(b.getF64Type()), bytes),
                       element);
    };
    return {tabulate(0), tabulate(1)};
  }

  ComplexParts multiplyByRoots(ComplexParts x) {
    Dim length = dimsOf(x.real)[1];
    return multiplyComplex(
        b, x, getRoots(count(length, 0, 2) * count(length, 1, 2), length),
        [&](Value lhs, Value rhs) {
          return b.make<MatMulOp>(lhs, rhs, Value(), /*transposeRhs=*/true,
                                  Activation::None);
        });
  }

  // Cooley and Tukey's algorithm.
  ComplexParts factor(ComplexParts x, int64_t radix) {
    Dims shape = dimsOf(x.real);
    Dim rows = shape[0], rest = floorDiv(shape[1], radix);
    auto turn = [&](ComplexParts y, Dim from, Dim to) {
      return mapParts(reshape(y, {rows, from, to}),
                      [&](Value part) { return b.transpose(part, {0, 2, 1}); });
    };
    x = transform(reshape(turn(x, radix, rest), {rows * rest, radix}));
    x = multiplyComplex(
        b, reshape(x, {rows, rest, radix}),
        getRoots(count(rest, 0, 2) * count(radix, 1, 2), shape[1]));
    x = transform(reshape(turn(x, rest, radix), {rows * radix, rest}));
    return reshape(turn(x, radix, rest), shape);
  }

  // Bluestein's algorithm: a circular convolution of `padded` elements, done
  // with transforms of that length.
  ComplexParts
  convolveWithChirp(ComplexParts x, Dim padded,
                    function_ref<ComplexParts(ComplexParts)> transformPadded) {
    Dim length = dimsOf(x.real)[1];
    auto getChirp = [&](Expr k) { return getRoots(k * k, 2 * length); };
    Expr places = count(padded, 1, 2);
    ComplexParts chirp = getChirp(count(length));
    ComplexParts filter = getChirp(places.min(places.with(padded) - places));
    filter = transformPadded({filter.real, b.make<NegOp>(filter.imaginary)});
    x = transformPadded(mapParts(multiplyComplex(b, x, chirp), [&](Value part) {
      return b.padWithZeros(part, {0, 0}, {0, padded - length});
    }));
    // Swapping the parts before and after makes the transform its inverse.
    x = swapParts(transformPadded(swapParts(multiplyComplex(b, x, filter))));
    x = mapParts(x, [&](Value part) -> Value {
      return Expr(b, part).slice(1, 0, length) / padded;
    });
    return multiplyComplex(b, x, chirp);
  }

  ComplexParts transformDynamic(ComplexParts x) {
    Expr bits = count(32), powers = bits.with(1).apply<ShiftLeftOp>(bits);
    Expr least = powers.where(powers >= dimsOf(x.real)[1], kMaxSizeValue)
                     .reduceAll(Reduction::Min);
    if (!least)
      return {};
    Dim half = makeSizeSymbol(b.getContext());
    SizeOp::create(b, least, 0, half);
    return convolveWithChirp(x, 2 * half, [&](ComplexParts y) {
      return transformInPasses(y, half);
    });
  }

  // Stockham's algorithm, for a length of twice `half`, a power of 2. Each pass
  // joins pairs of transforms of length `span`.
  ComplexParts transformInPasses(ComplexParts x, Dim half) {
    ComplexParts roots = getRoots(count(2 * half), 2 * half);
    if (b.hasFailed())
      return {};
    FailureOr<Values> last = buildLoop(
        b, b.integers(b.getI1Type(), {}, 1),
        {b.integers(b.getI32Type(), {}, 1), x.real, x.imaginary},
        /*isBounded=*/true,
        [&](GraphBuilder &inner, ValueRange carried) -> FailureOr<Iteration> {
          Expr span(inner, carried[0]), places(inner, inner.iota(2 * half));
          auto pick = [&](ComplexParts table, Expr at, int64_t axis) {
            return mapParts(
                table, [&](Value part) { return take(inner, part, at, axis); });
          };
          Expr phase = places & (span * 2 - 1);
          Expr source =
              (places - phase).apply<ShiftRightOp>(1) + (places & (span - 1));
          ComplexParts even = pick({carried[1], carried[2]}, source, 1);
          ComplexParts odd = multiplyComplex(
              inner, pick({carried[1], carried[2]}, source + half, 1),
              pick(roots, phase * (span.with(half) / span), 0));
          return Iteration{span < half,
                           {span * 2, Expr(inner, even.real) + odd.real,
                            Expr(inner, even.imaginary) + odd.imaginary}};
        });
    return failed(last) ? ComplexParts() : ComplexParts{(*last)[1], (*last)[2]};
  }

  GraphBuilder &b;
  Type element;
};
} // namespace

ComplexParts nn::transformFourier(GraphBuilder &b, ComplexParts signal) {
  if (b.hasFailed())
    return {};
  Dims shape = dimsOf(signal.real);
  signal = mapParts(signal, [&](Value part) {
    return b.reshape(part, {shape.dropBack().product(), shape.back()});
  });
  if (b.hasFailed())
    return {};
  return mapParts(
      FourierBuilder(b, elementTypeOf(signal.real)).transform(signal),
      [&](Value part) { return b.reshape(part, shape); });
}
