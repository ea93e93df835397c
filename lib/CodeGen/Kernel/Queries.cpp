// What passes and generators ask of kernels and their tensors.

#include "nn/CodeGen/Kernel/Ops.h"

#include "CodeGen/Common/Linalg/LoopSizes.h"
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

bool nn::kernel::sharesRowsWithNext(Operation *op) {
  auto count = op ? op->getAttrOfType<IntegerAttr>(kRowsAttr) : nullptr;
  return count && !count.getValue().isZero();
}

std::optional<Dims> nn::kernel::getRowShape(KernelOp kernel) {
  Dims shape = dimsOf(kernel);
  if (shape.size() < 2)
    return std::nullopt;
  unsigned last = shape.size() - 1;
  auto staysInRow = [&](linalg::GenericOp generic) {
    if (generic.getNumLoops() != shape.size() || generic.hasIndexSemantics() ||
        getLoopSizes(generic).dropBack() != shape.dropBack() ||
        llvm::is_contained(
            ArrayRef(generic.getIteratorTypesArray()).drop_back(),
            utils::IteratorType::reduction))
      return false;
    return llvm::all_of(generic->getOpOperands(), [&](OpOperand &operand) {
      AffineMap map = generic.getMatchingIndexingMap(&operand);
      if (!isa<RankedTensorType>(operand.get().getType()) ||
          dimsOf(operand.get()).size() < 2 ||
          dimsOf(operand.get()).dropBack().product() == 1)
        return true;
      return dimsOf(operand.get()).dropBack() == shape.dropBack() &&
             llvm::all_of(llvm::seq(last), [&](unsigned axis) {
               return shape[axis] == 1 ||
                      map.getResult(axis) ==
                          getAffineDimExpr(axis, map.getContext());
             });
    });
  };
  KernelParts parts = getParts(kernel);
  auto root = dyn_cast_if_present<linalg::GenericOp>(parts.root);
  // Each input must be an operand, so that its map tells what is read.
  if ((parts.root && !(root && staysInRow(root))) ||
      (parts.epilogue && !staysInRow(parts.epilogue)) ||
      !llvm::all_of(kernel.getBody().getArguments(), [](Value input) {
        return llvm::all_of(input.getUsers(), llvm::IsaPred<linalg::GenericOp>);
      }))
    return std::nullopt;
  return shape.dropBack();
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
