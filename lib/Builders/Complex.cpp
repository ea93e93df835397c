#include "nn/Builders/Complex.h"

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

ComplexParts nn::multiplyComplex(GraphBuilder &b, ComplexParts lhs,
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
  return multiplyComplex(b, lhs, rhs,
                         [&](Value x, Value y) { return b.make<MulOp>(x, y); });
}
