#include "nn/Dialect/IR/Ops.h"

using namespace mlir;
using namespace nn;

LogicalResult CustomOp::verify() {
  if (getName().empty() || getName().contains('\0'))
    return emitOpError("needs a name, without a zero byte");
  for (Value tensor : llvm::concat<Value>(getInputs(), getOutputs()))
    if (!isWithinLimits(shapeOf(tensor)))
      return emitOpError() << "cannot have a tensor as large as "
                           << tensor.getType();
  ArrayRef<int64_t> omitted = getOmitted();
  int64_t count = getNumOperands() + std::ssize(omitted);
  if (!omitted.empty() && (omitted.front() < 0 || omitted.back() >= count ||
                           std::ranges::adjacent_find(
                               omitted, std::greater_equal()) != omitted.end()))
    return emitOpError() << "omits " << formatList(omitted)
                         << ", which are not ascending positions below "
                         << count;
  return success();
}
