// What passes and generators ask of kernels and their tensors.

#include "nn/CodeGen/Kernel/Ops.h"

#include "nn/Dialect/IR/Ops.h"

using namespace mlir;
using namespace nn;
using namespace nn::kernel;

Value nn::kernel::getOwner(Value tensor) {
  while (auto reshape = tensor.getDefiningOp<ReshapeOp>()) {
    if (countBytes(reshape.getInput()) != countBytes(tensor))
      break;
    tensor = reshape.getInput();
  }
  return tensor;
}

std::pair<Value, Dim> nn::kernel::locateInOwner(Value tensor) {
  Dim elements = 0;
  while (isa_and_present<ReshapeOp, SliceOp>(tensor.getDefiningOp())) {
    if (auto slice = tensor.getDefiningOp<SliceOp>())
      elements += slice.getContiguousOffset().value_or(0);
    tensor = tensor.getDefiningOp()->getOperand(0);
  }
  return {tensor, elements * getElementBytes(elementTypeOf(tensor))};
}

bool nn::kernel::isKernelRoot(Operation *op) {
  return op->hasTrait<Root>() || isa<ConcatOp, ProcedureOp>(op);
}

Value nn::kernel::getKernelInput(Value argument) {
  auto own = dyn_cast<BlockArgument>(argument);
  return own ? own.getOwner()->getParentOp()->getOperand(own.getArgNumber())
             : Value();
}

bool nn::kernel::isMadeInPlace(Operation *op, size_t operand) {
  auto flags = op->getAttrOfType<DenseBoolArrayAttr>(kInPlaceAttr);
  return flags && flags[operand];
}

Dim nn::kernel::countBytes(Value tensor) {
  return dimsOf(tensor).product() * getElementBytes(elementTypeOf(tensor));
}

bool nn::kernel::hasDynamicAllocation(OpResult result) {
  Region &body = result.getOwner()->getRegion(0);
  unsigned index = result.getResultNumber();
  return !dimsOf(result).isStatic() ||
         (index < body.getNumArguments() &&
          !dimsOf(body.getArgument(index)).isStatic());
}

KernelParts nn::kernel::getParts(KernelOp kernel) {
  KernelParts parts;
  for (Operation &member : kernel.getOps()) {
    auto generic = dyn_cast<linalg::GenericOp>(member);
    if (generic && generic.getNumReductionLoops() == 0)
      parts.epilogue = generic;
    else if (generic || isKernelRoot(&member))
      parts.root = &member;
  }
  return parts;
}

unsigned KernelBodyInfo::getHashValue(Operation *kernel) {
  llvm::hash_code hash = 0;
  for (Operation &op : kernel->getRegion(0).getOps())
    hash = hash_combine(hash, OperationEquivalence::computeHash(
                                  &op, OperationEquivalence::ignoreHashValue,
                                  OperationEquivalence::ignoreHashValue,
                                  OperationEquivalence::IgnoreLocations));
  return hash;
}

bool KernelBodyInfo::isEqual(Operation *a, Operation *b) {
  auto isKey = [](Operation *op) {
    return op != getEmptyKey() && op != getTombstoneKey();
  };
  return a == b || (isKey(a) && isKey(b) &&
                    OperationEquivalence::isRegionEquivalentTo(
                        &a->getRegion(0), &b->getRegion(0),
                        OperationEquivalence::IgnoreLocations));
}
