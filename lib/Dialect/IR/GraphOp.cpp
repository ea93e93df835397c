// What all graph ops have in common.

#include "Verification.h"

#include "nn/Dialect/IR/Limits.h"
#include "nn/Dialect/Shape/Estimate.h"

using namespace mlir;
using namespace nn;

static LogicalResult checkLimits(Operation *op, ArrayRef<int64_t> shape) {
  if (isWithinLimits(shape))
    return success();
  return op->emitOpError() << "shape " << formatList(shape) << " is past "
                           << describeTensorLimits();
}

/// Strides and element counts are kept multiplied out, so their length is the
/// product of the sizes' lengths.
static LogicalResult checkTermCount(Operation *op, const Dims &shape) {
  constexpr double maxTerms = 1024;
  double terms = 1;
  for (Dim size : shape)
    terms *= std::max<size_t>(size.getTerms().size() + !!size.getConstant(), 1);
  if (terms <= maxTerms)
    return success();
  return op->emitOpError() << "has too many computed sizes: multiplied out, "
                              "they pass the limit of "
                           << static_cast<int>(maxTerms)
                           << " terms; fix some with --input-shape";
}

LogicalResult nn::detail::verifyGraphOp(Operation *op) {
  for (Value tensor : llvm::concat<Value>(op->getOperands(), op->getResults()))
    if (!isGraphTensor(tensor.getType()))
      return op->emitOpError() << "cannot have a " << tensor.getType();
  for (Value operand : op->getOperands())
    if (failed(checkLimits(op, shapeOf(operand))) ||
        failed(checkQuantization(op, operand)))
      return failure();
  if (failed(checkQuantization(op, op->getResult(0))))
    return failure();
  SizeRules rules;
  FailureOr<Dims> inferred = cast<GraphOp>(op).inferShape(rules);
  if (failed(inferred) || failed(checkLimits(op, inferred->getStatic())) ||
      failed(checkTermCount(op, *inferred)))
    return failure();
  ArrayRef<int64_t> declared = shapeOf(op->getResult(0));
  if (!rules.equal(*inferred, dimsOf(op->getResult(0))))
    return op->emitOpError() << "gives shape " << formatList(*inferred)
                             << ", not " << formatList(declared);
  return checkLimits(op, declared);
}

LogicalResult nn::detail::verifyOneElementType(Operation *op) {
  Type expected = getExpressedType(elementTypeOf(op->getResult(0)));
  for (Value operand : op->getOperands())
    if (getExpressedType(elementTypeOf(operand)) != expected)
      return op->emitOpError() << "mixes elements of type "
                               << elementTypeOf(operand) << " and " << expected;
  return success();
}

double GraphOp::getOperationCount() {
  return static_cast<double>(getOperationsPerElement()) *
         estimateSize(dimsOf(getOperation()->getResult(0)).product());
}

double GraphOp::getBytesMoved() {
  double bytes = 0;
  for (Value tensor : llvm::concat<Value>(getOperation()->getOperands(),
                                          getOperation()->getResults()))
    bytes += estimateBytes(tensor);
  return bytes;
}
