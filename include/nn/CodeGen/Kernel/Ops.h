#ifndef NN_CODEGEN_KERNEL_OPS_H
#define NN_CODEGEN_KERNEL_OPS_H

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"
#include "nn/Dialect/IR/Ops.h"

#include "nn/CodeGen/Kernel/Dialect.h.inc"

namespace nn::kernel {

template <typename Op>
struct Root : mlir::OpTrait::TraitBase<Op, Root> {};

template <typename Op>
struct TakesEpilogue : mlir::OpTrait::TraitBase<Op, TakesEpilogue> {};

} // namespace nn::kernel

#define GET_OP_CLASSES
#include "nn/CodeGen/Kernel/Ops.h.inc"

namespace nn::kernel {

/// On a region whose scratch memory is planned: its size.
inline constexpr llvm::StringLiteral kScratchBytesAttr =
    "nnkernel.scratch_bytes";
/// On a concatenation or a procedure: for each operand, whether it already lies
/// in its place in the result.
inline constexpr llvm::StringLiteral kInPlaceAttr = "nnkernel.in_place";
/// On kernels that take turns at some rows at a time: how many more follow.
inline constexpr llvm::StringLiteral kRowsAttr = "nnkernel.rows";
/// On a branch or loop: for each result, its offset in scratch memory, or the
/// number of its working buffer if its size is dynamic.
inline constexpr llvm::StringLiteral kAllocationsAttr = "nnkernel.allocations";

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
/// Whether the next kernel takes turns with this one.
bool sharesRowsWithNext(mlir::Operation *op);
/// The axes before the last, if the kernel computes each row from the same rows
/// of its inputs.
std::optional<Dims> getRowShape(KernelOp kernel);
bool isMadeInPlace(mlir::Operation *op, size_t operand);
/// The kernel's root if that is an `Op`, or else null.
template <typename Op>
Op getRoot(KernelOp kernel) {
  auto ops = kernel.getOps<Op>();
  return ops.empty() ? Op() : *ops.begin();
}

/// At least one of the two is not null.
struct KernelParts {
  mlir::Operation *root = nullptr;
  mlir::linalg::GenericOp epilogue;
};

KernelParts getParts(KernelOp kernel);

/// Kernels are the same if their bodies are.
struct KernelBodyInfo : llvm::DenseMapInfo<mlir::Operation *> {
  static unsigned getHashValue(mlir::Operation *kernel);
  static bool isEqual(mlir::Operation *a, mlir::Operation *b);
};

Dim countBytes(mlir::Value tensor);
/// Whether a result of a branch or loop lies in a working buffer.
bool hasDynamicAllocation(mlir::OpResult result);

} // namespace nn::kernel

#endif // NN_CODEGEN_KERNEL_OPS_H
