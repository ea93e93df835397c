#ifndef NN_CODEGEN_CPU_OPS_H
#define NN_CODEGEN_CPU_OPS_H

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

#include "nn/CodeGen/CPU/Dialect.h.inc"

#define GET_OP_CLASSES
#include "nn/CodeGen/CPU/Ops.h.inc"

namespace nn::cpu {

/// On a region whose scratch memory is planned: its size.
inline constexpr llvm::StringLiteral kScratchBytesAttr = "nncpu.scratch_bytes";
/// On a concatenation: for each input, whether it is made in its place.
inline constexpr llvm::StringLiteral kInPlaceAttr = "nncpu.in_place";

/// The value whose memory `tensor` is, looking through reshapes.
mlir::Value getOwner(mlir::Value tensor);

/// The value whose memory `tensor` lies in, looking through slices too, and how
/// many bytes into it.
std::pair<mlir::Value, int64_t> locateInOwner(mlir::Value tensor);

} // namespace nn::cpu

#endif // NN_CODEGEN_CPU_OPS_H
