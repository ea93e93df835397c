#include "nn/Dialect/Decompose.h"

#include <numbers>

using namespace mlir;
using namespace nn;

ComplexParts nn::splitComplex(GraphBuilder &b, Value complex) {
  Value bits = b.makeAs<BitcastOp>(b.getI64Type(), complex);
  auto lowHalf = [&](Value x) {
    return b.makeAs<BitcastOp>(b.getF32Type(), b.convert(x, b.getI32Type()));
  };
  return {lowHalf(bits), lowHalf(b.make<ShiftRightOp>(bits, b.like(bits, 32)))};
}

Value nn::joinComplex(GraphBuilder &b, ComplexParts parts) {
  auto widen = [&](Value x) {
    Type word = b.getIntegerType(32, /*isSigned=*/false);
    return b.convert(b.makeAs<BitcastOp>(word, x), b.getI64Type());
  };
  Value bits = widen(parts.real);
  if (parts.imaginary) {
    Value high = widen(parts.imaginary);
    bits = b.make<OrOp>(bits, b.make<ShiftLeftOp>(high, b.like(high, 32)));
  }
  return b.makeAs<BitcastOp>(ComplexType::get(b.getF32Type()), bits);
}

/// Any product of complex numbers, from that of real ones.
static ComplexParts expandProduct(GraphBuilder &b, ComplexParts lhs,
                                  ComplexParts rhs,
                                  function_ref<Value(Value, Value)> times) {
  ComplexParts result{times(lhs.real, rhs.real),
                      times(lhs.real, rhs.imaginary)};
  if (!lhs.imaginary)
    return result;
  return {b.make<SubOp>(result.real, times(lhs.imaginary, rhs.imaginary)),
          b.make<AddOp>(result.imaginary, times(lhs.imaginary, rhs.real))};
}

ComplexParts nn::multiplyComplex(GraphBuilder &b, ComplexParts lhs,
                                 ComplexParts rhs) {
  return expandProduct(b, lhs, rhs,
                       [&](Value x, Value y) { return b.make<MulOp>(x, y); });
}

/// exp(-2 pi i row column / period)
static ComplexParts getRoots(GraphBuilder &b, int64_t rows, int64_t columns,
                             int64_t period) {
  std::vector<float> cosines, sines;
  for (int64_t row : llvm::seq(rows)) {
    for (int64_t column : llvm::seq(columns)) {
      double angle = -2 * std::numbers::pi * (row * column % period) / period;
      cosines.push_back(std::cos(angle));
      sines.push_back(std::sin(angle));
    }
  }
  return {b.floats({rows, columns}, cosines), b.floats({rows, columns}, sines)};
}

static ComplexParts mapParts(ComplexParts x, function_ref<Value(Value)> move) {
  return {move(x.real), x.imaginary ? move(x.imaginary) : Value()};
}

// Cooley and Tukey's algorithm, down to a size that is a small matrix product.
ComplexParts nn::transformFourier(GraphBuilder &b, ComplexParts signal) {
  constexpr int64_t maxDirect = 64, radix = 16;
  if (b.hasFailed())
    return {};
  Dims shape = dimsOf(signal.real);
  int64_t size = shape.back().getStatic();
  Dim rows = shape.dropBack().product();
  auto reshape = [&](ComplexParts x, const Dims &to) {
    return mapParts(x, [&](Value part) { return b.reshape(part, to); });
  };
  auto transpose = [&](ComplexParts x) {
    return mapParts(x,
                    [&](Value part) { return b.transpose(part, {0, 2, 1}); });
  };
  ComplexParts x = reshape(signal, {rows, size});
  if (size <= maxDirect) {
    x = expandProduct(
        b, x, getRoots(b, size, size, size), [&](Value lhs, Value rhs) {
          return b.make<MatMulOp>(lhs, rhs, Value(),
                                  /*transposeRhs=*/true, Activation::None);
        });
    return reshape(x, shape);
  }
  x = transformFourier(b, transpose(reshape(x, {rows, radix, size / radix})));
  x = multiplyComplex(b, x, getRoots(b, size / radix, radix, size));
  return reshape(transpose(transformFourier(b, transpose(x))), shape);
}
