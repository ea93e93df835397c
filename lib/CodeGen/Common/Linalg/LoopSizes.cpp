#include "LoopSizes.h"

using namespace mlir;
using namespace nn;

Dims nn::getLoopSizes(linalg::GenericOp generic) {
  Dims sizes(generic.getNumLoops(), 1);
  for (OpOperand &operand : generic->getOpOperands())
    for (auto [expr, size] :
         llvm::zip(generic.getMatchingIndexingMap(&operand).getResults(),
                   dimsOf(operand.get())))
      if (auto loop = dyn_cast<AffineDimExpr>(expr))
        sizes[loop.getPosition()] = size;
  return sizes;
}
