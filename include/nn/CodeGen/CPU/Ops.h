#ifndef NN_CODEGEN_CPU_OPS_H
#define NN_CODEGEN_CPU_OPS_H

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/OpImplementation.h"

#include "nn/CodeGen/CPU/Dialect.h.inc"

#define GET_OP_CLASSES
#include "nn/CodeGen/CPU/Ops.h.inc"

#endif // NN_CODEGEN_CPU_OPS_H
