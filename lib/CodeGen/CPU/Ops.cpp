#include "nn/CodeGen/CPU/Ops.h"

#include "mlir/IR/Builders.h"
#include "nn/Dialect/Ops.h"

#include "nn/CodeGen/CPU/Dialect.cpp.inc"

#define GET_OP_CLASSES
#include "nn/CodeGen/CPU/Ops.cpp.inc"

void nn::cpu::CPUDialect::initialize() {
  addOperations<
#define GET_OP_LIST
#include "nn/CodeGen/CPU/Ops.cpp.inc"
      >();
}

mlir::Value nn::cpu::getOwner(mlir::Value tensor) {
  while (auto reshape = tensor.getDefiningOp<ReshapeOp>())
    tensor = reshape.getInput();
  return tensor;
}

std::pair<mlir::Value, int64_t> nn::cpu::locateInOwner(mlir::Value tensor) {
  int64_t elements = 0;
  tensor = getOwner(tensor);
  while (auto slice = tensor.getDefiningOp<SliceOp>()) {
    elements += slice.getContiguousOffset().value_or(0);
    tensor = getOwner(slice.getInput());
  }
  return {tensor, elements * getElementBytes(elementTypeOf(tensor))};
}
