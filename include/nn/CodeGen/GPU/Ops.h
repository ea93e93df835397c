#ifndef NN_CODEGEN_GPU_OPS_H
#define NN_CODEGEN_GPU_OPS_H

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/IR/SymbolTable.h"
#include "nn/Dialect/IR/Ops.h"

#include "nn/CodeGen/GPU/Dialect.h.inc"
#include "nn/CodeGen/GPU/Enums.h.inc"

#define GET_ATTRDEF_CLASSES
#include "nn/CodeGen/GPU/Attributes.h.inc"

#define GET_OP_CLASSES
#include "nn/CodeGen/GPU/Ops.h.inc"

namespace nn {

inline std::string getProgramName(llvm::StringRef region) {
  return (region + "_program").str();
}

} // namespace nn

#endif // NN_CODEGEN_GPU_OPS_H
