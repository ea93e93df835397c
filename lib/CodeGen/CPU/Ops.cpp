#include "nn/CodeGen/CPU/Ops.h"

#include "mlir/IR/Builders.h"
#include "nn/Dialect/IR/Ops.h"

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
  while (auto reshape = tensor.getDefiningOp<ReshapeOp>()) {
    if (countBytes(reshape.getInput()) != countBytes(tensor))
      break;
    tensor = reshape.getInput();
  }
  return tensor;
}

std::pair<mlir::Value, nn::Dim> nn::cpu::locateInOwner(mlir::Value tensor) {
  Dim elements = 0;
  while (llvm::isa_and_present<ReshapeOp, SliceOp>(tensor.getDefiningOp())) {
    if (auto slice = tensor.getDefiningOp<SliceOp>())
      elements += slice.getContiguousOffset().value_or(0);
    tensor = tensor.getDefiningOp()->getOperand(0);
  }
  return {tensor, elements * getElementBytes(elementTypeOf(tensor))};
}

bool nn::cpu::isKernelRoot(mlir::Operation *op) {
  return llvm::isa<ConvOp, DepthwiseOp, WinogradInputOp, WinogradOutputOp,
                   ConcatOp, ProcedureOp>(op);
}

mlir::Value nn::cpu::getKernelInput(mlir::Value argument) {
  auto own = llvm::dyn_cast<mlir::BlockArgument>(argument);
  return own ? own.getOwner()->getParentOp()->getOperand(own.getArgNumber())
             : mlir::Value();
}

bool nn::cpu::isMadeInPlace(mlir::Operation *op, size_t operand) {
  auto flags = op->getAttrOfType<mlir::DenseBoolArrayAttr>(kInPlaceAttr);
  return flags && flags[operand];
}

nn::Dims nn::cpu::WinogradInputOp::getGrid() {
  Dims image = dimsOf(getInput());
  auto count = [&](int axis) {
    return ceilDiv(image[1 + axis] + getPadding()[2 * axis] +
                       getPadding()[2 * axis + 1] - 2,
                   getTile());
  };
  return {image[0], count(0), count(1)};
}

nn::Dims nn::cpu::WinogradOutputOp::getGrid() {
  Dims image = dimsOf(getResult());
  return {image[0], ceilDiv(image[1], getTile()), ceilDiv(image[2], getTile())};
}

nn::Dim nn::cpu::countBytes(mlir::Value tensor) {
  return dimsOf(tensor).product() * getElementBytes(elementTypeOf(tensor));
}

bool nn::cpu::hasDynamicHome(mlir::OpResult result) {
  mlir::Region &body = result.getOwner()->getRegion(0);
  unsigned index = result.getResultNumber();
  return !dimsOf(result).isStatic() ||
         (index < body.getNumArguments() &&
          !dimsOf(body.getArgument(index)).isStatic());
}
