// The types that multipliers take.
#ifndef NN_CODEGEN_CPU_KERNELS_OPERANDS_H
#define NN_CODEGEN_CPU_KERNELS_OPERANDS_H

#include "Emitter.h"

namespace nn::cpu {

bool isInteger(Operand operand);
Operand getOperand(mlir::Type element, bool isUnsigned = false);
/// Floats of 16 bits are their bits, which LLVM leaves alone on any target.
mlir::Type getMemoryType(mlir::Builder &b, Operand operand);
mlir::Type getNumberType(mlir::Builder &b, Operand operand);
/// Between vectors of those types. Only floats become narrower.
mlir::Value convert(Emitter &b, mlir::Value vector, Operand from, Operand to);

} // namespace nn::cpu

#endif // NN_CODEGEN_CPU_KERNELS_OPERANDS_H
