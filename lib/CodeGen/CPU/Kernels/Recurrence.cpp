#include "Recurrence.h"

#include "nn/Dialect/IR/Ops.h"
#include "nn/Dialect/Shape/Estimate.h"

using namespace mlir;
using namespace nn::kernel;

Value nn::cpu::findRecurrentWeights(KernelOp op) {
  // Fewer all stay in L1.
  constexpr int64_t minBytes = 24 * 1024;
  auto product = dyn_cast_if_present<ConvOp>(getParts(op).root);
  auto argument =
      product ? dyn_cast<BlockArgument>(product.getWeights()) : nullptr;
  if (!argument || countElements(product.getTaps()) != 1 ||
      dimsOf(op).dropBack().product().getStatic() > kMaxRecurrentRows ||
      estimateBytes(argument) < minBytes)
    return {};
  Value weights = op.getInputs()[argument.getArgNumber()];
  return isa<LoopOp>(op->getParentOp()) || !weights.hasOneUse() ? weights
                                                                : Value();
}
