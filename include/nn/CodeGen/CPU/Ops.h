#ifndef NN_CODEGEN_CPU_OPS_H
#define NN_CODEGEN_CPU_OPS_H

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"
#include "nn/Dialect/Shape/Dim.h"

#include "nn/CodeGen/CPU/Dialect.h.inc"

#define GET_OP_CLASSES
#include "nn/CodeGen/CPU/Ops.h.inc"

namespace nn::cpu {

/// On a region whose scratch memory is planned: its size.
inline constexpr llvm::StringLiteral kScratchBytesAttr = "nncpu.scratch_bytes";
/// On a concatenation or a procedure: for each operand, whether it already lies
/// in its place in the result.
inline constexpr llvm::StringLiteral kInPlaceAttr = "nncpu.in_place";
/// On a kernel that the next one reads a strip at a time: the two take turns.
inline constexpr llvm::StringLiteral kStreamedAttr = "nncpu.streamed";
/// On a branch or loop: for each result, its offset in scratch memory, or the
/// number of its working buffer if its size is dynamic.
inline constexpr llvm::StringLiteral kHomesAttr = "nncpu.homes";

/// The value whose memory `tensor` is, looking through the reshapes that are
/// sure to keep its size.
mlir::Value getOwner(mlir::Value tensor);

/// The value whose memory `tensor` lies in, looking through slices too, and how
/// many bytes into it.
std::pair<mlir::Value, Dim> locateInOwner(mlir::Value tensor);

/// Whether the op has a generator of its own.
bool isKernelRoot(mlir::Operation *op);

/// The tensor that an argument of a kernel's body stands for. Null for any
/// other value there.
mlir::Value getKernelInput(mlir::Value argument);
bool isMadeInPlace(mlir::Operation *op, size_t operand);
/// The kernel's root if that is an `Op`, or else null.
template <typename Op>
Op getRoot(KernelOp kernel) {
  auto ops = kernel.getOps<Op>();
  return ops.empty() ? Op() : *ops.begin();
}

Dim countBytes(mlir::Value tensor);
/// Whether a result of a branch or loop lies in a working buffer.
bool hasDynamicHome(mlir::OpResult result);

} // namespace nn::cpu

#endif // NN_CODEGEN_CPU_OPS_H
