#include "Operands.h"

using namespace mlir;
using namespace nn;
using namespace nn::cpu;
using enum Operand;

bool nn::cpu::isInteger(Operand operand) {
  return llvm::is_contained({U8, S8, I16}, operand);
}

Operand nn::cpu::getOperand(Type element, bool isUnsigned) {
  if (element.isInteger())
    return element.isInteger(16) ? I16 : isUnsigned ? U8 : S8;
  return element.isBF16()  ? BF16
         : element.isF16() ? F16
         : element.isF32() ? F32
                           : F64;
}

Type nn::cpu::getMemoryType(Builder &b, Operand operand) {
  if (operand == F32 || operand == F64)
    return operand == F32 ? b.getF32Type() : b.getF64Type();
  return b.getIntegerType(operand == U8 || operand == S8 ? 8 : 16);
}

Type nn::cpu::getNumberType(Builder &b, Operand operand) {
  return operand == BF16  ? b.getBF16Type()
         : operand == F16 ? b.getF16Type()
                          : getMemoryType(b, operand);
}

Value nn::cpu::convert(Emitter &b, Value vector, Operand from, Operand to) {
  auto type = cast<VectorType>(vector.getType());
  if (from == to)
    return vector;
  if (isInteger(from))
    return b.extend(vector, getMemoryType(b, to), from == U8);
  if (from == F32)
    return b.reinterpret(
        b.op<arith::TruncFOp>(type.clone(getNumberType(b, to)), vector),
        b.getI16Type());
  if (from == F16)
    return b.op<arith::ExtFOp>(type.clone(b.getF32Type()),
                               b.reinterpret(vector, b.getF16Type()));
  vector = b.extend(vector, b.getI32Type(), /*isUnsigned=*/true);
  return b.reinterpret(b.op<arith::ShLIOp>(vector, b.like(vector, 16)),
                       b.getF32Type());
}
