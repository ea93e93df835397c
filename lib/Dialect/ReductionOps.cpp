#include "Verification.h"

using namespace mlir;
using namespace nn;

template <typename Op>
static FailureOr<Shape> inferPoolShape(Op op) {
  FailureOr<Shape> shape =
      inferWindowShape(op, op.getInput(), op.getWindow(), op.getStrides(),
                       {1, 1}, op.getPadding());
  if (failed(shape))
    return failure();
  for (auto [side, amount] : llvm::enumerate(op.getPadding()))
    if (amount >= op.getWindow()[side / 2] ||
        shapeOf(op.getInput())[1 + side / 2] == 0)
      return op.emitOpError() << "padding " << formatList(op.getPadding())
                              << " leaves a window of "
                              << formatList(op.getWindow()) << " empty";
  return shape;
}

FailureOr<Shape> MaxPool2DOp::inferShape() { return inferPoolShape(*this); }
FailureOr<Shape> AvgPool2DOp::inferShape() { return inferPoolShape(*this); }

int64_t MaxPool2DOp::getOperationsPerElement() {
  return countElements(getWindow());
}
int64_t AvgPool2DOp::getOperationsPerElement() {
  return countElements(getWindow());
}

FailureOr<Shape> ReduceOp::inferShape() {
  Shape shape(shapeOf(getInput()));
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
    count *= estimateElements(shapeOf(getInput())[axis]);
  return count;
}

template <typename Op>
static FailureOr<Shape> inferAlongAxis(Op op) {
  if (failed(checkAxis(op, op.getAxis(), rankOf(op.getInput()))))
    return failure();
  return Shape(shapeOf(op.getInput()));
}

FailureOr<Shape> CumSumOp::inferShape() { return inferAlongAxis(*this); }
FailureOr<Shape> SoftmaxOp::inferShape() { return inferAlongAxis(*this); }
FailureOr<Shape> LogSoftmaxOp::inferShape() { return inferAlongAxis(*this); }
