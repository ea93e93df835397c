#include "nn/CodeGen/CPU/Ops.h"

#include "mlir/IR/Builders.h"
#include "nn/CodeGen/CPU/Isa.h"

using namespace mlir;
using namespace nn::cpu;

#include "nn/CodeGen/CPU/Dialect.cpp.inc"

#define GET_OP_CLASSES
#include "nn/CodeGen/CPU/Ops.cpp.inc"

void CPUDialect::initialize() {
  addOperations<
#define GET_OP_LIST
#include "nn/CodeGen/CPU/Ops.cpp.inc"
      >();
}

LogicalResult ExportOp::verify() {
  if (!findIsa(getIsa()))
    return emitOpError() << "is for '" << getIsa()
                         << "', which is not a known instruction set";
  if (getScratchBytesAttr().getInt() < 0)
    return emitOpError("cannot have a negative amount of scratch memory");
  return success();
}
