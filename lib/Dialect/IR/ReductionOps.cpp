#include "Verification.h"

#include "nn/Dialect/Shape/Estimate.h"

using namespace mlir;
using namespace nn;

template <typename Op>
static FailureOr<Dims> inferPoolShape(Op op, SizeRules &rules) {
  FailureOr<Dims> shape =
      inferWindowShape(op, rules, op.getInput(), op.getWindow(),
                       op.getStrides(), {1, 1}, op.getPadding());
  if (failed(shape))
    return failure();
  for (auto [side, amount] : llvm::enumerate(op.getPadding()))
    if (amount >= op.getWindow()[side / 2] ||
        !rules.atMost(1, dimsOf(op.getInput())[1 + side / 2]))
      return op.emitOpError() << "padding " << formatList(op.getPadding())
                              << " leaves a window of "
                              << formatList(op.getWindow()) << " empty";
  return shape;
}

FailureOr<Dims> MaxPool2DOp::inferShape(SizeRules &rules) {
  return inferPoolShape(*this, rules);
}
FailureOr<Dims> AvgPool2DOp::inferShape(SizeRules &rules) {
  return inferPoolShape(*this, rules);
}

int64_t MaxPool2DOp::getOperationsPerElement() {
  return countElements(getWindow());
}
int64_t AvgPool2DOp::getOperationsPerElement() {
  return countElements(getWindow());
}

FailureOr<Dims> ReduceOp::inferShape(SizeRules &rules) {
  Dims shape = dimsOf(getInput());
  if (elementTypeOf(getInput()).isInteger(1) && getKind() != Reduction::Max &&
      getKind() != Reduction::Min)
    return emitOpError() << "cannot take the " << stringifyEnum(getKind())
                         << " of booleans";
  int64_t previous = -1;
  for (int64_t axis : getAxes()) {
    if (failed(checkAxis(*this, axis, shape.size())))
      return failure();
    if (axis <= std::exchange(previous, axis))
      return emitOpError() << "axes " << formatList(getAxes())
                           << " must ascend";
    shape[axis] = 1;
  }
  return shape;
}

int64_t ReduceOp::getOperationsPerElement() {
  int64_t count = 1;
  for (int64_t axis : getAxes())
    count *= estimateSize(dimsOf(getInput())[axis]);
  return count;
}

template <typename Op>
static FailureOr<Dims> inferAlongAxis(Op op) {
  if (failed(checkAxis(op, op.getAxis(), rankOf(op.getInput()))))
    return failure();
  return dimsOf(op.getInput());
}

FailureOr<Dims> CumSumOp::inferShape(SizeRules &rules) {
  return inferAlongAxis(*this);
}
FailureOr<Dims> SoftmaxOp::inferShape(SizeRules &rules) {
  return inferAlongAxis(*this);
}
FailureOr<Dims> LogSoftmaxOp::inferShape(SizeRules &rules) {
  return inferAlongAxis(*this);
}

FailureOr<Dims> LayerNormOp::inferShape(SizeRules &rules) {
  Dims shape = dimsOf(getInput());
  for (Value weights : {getScale(), getBias()})
    if (shape.empty() || !rules.equal(dimsOf(weights), shape.takeBack(1)))
      return emitOpError() << "weights of shape " << formatList(dimsOf(weights))
                           << " do not fit the last axis of "
                           << formatList(shape);
  return shape;
}
