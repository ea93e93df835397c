#include "Verification.h"

using namespace mlir;
using namespace nn;

LogicalResult nn::checkRank(Operation *op, StringRef role, Value tensor,
                            int64_t rank) {
  if (rankOf(tensor) == rank)
    return success();
  return op->emitOpError() << role << " must have rank " << rank
                           << ", but its shape is "
                           << formatList(shapeOf(tensor));
}

LogicalResult nn::checkAxis(Operation *op, int64_t axis, int64_t rank) {
  if (axis >= 0 && axis < rank)
    return success();
  return op->emitOpError() << "axis " << axis << " is out of range for rank "
                           << rank;
}

LogicalResult nn::checkRange(Operation *op, StringRef name,
                             ArrayRef<int64_t> values, int64_t least) {
  if (llvm::all_of(values, [&](int64_t value) {
        return value >= least && value <= kMaxDimension;
      }))
    return success();
  return op->emitOpError() << name << " " << formatList(values)
                           << " must lie between " << least << " and "
                           << kMaxDimension;
}

LogicalResult nn::checkOnePerAxis(Operation *op, StringRef name,
                                  ArrayRef<int64_t> values, int64_t rank) {
  if (std::ssize(values) == rank)
    return success();
  return op->emitOpError() << name << " " << formatList(values)
                           << " must have one entry for each of " << rank
                           << " axes";
}

FailureOr<Shape> nn::inferWindowShape(Operation *op, Value input,
                                      ArrayRef<int64_t> window,
                                      ArrayRef<int64_t> strides,
                                      ArrayRef<int64_t> dilations,
                                      ArrayRef<int64_t> padding) {
  if (failed(checkRank(op, "the input", input, 4)) ||
      failed(checkRange(op, "the window", window, 1)) ||
      failed(checkRange(op, "strides", strides, 1)) ||
      failed(checkRange(op, "dilations", dilations, 1)) ||
      failed(checkRange(op, "padding", padding, 0)))
    return failure();

  Shape shape(shapeOf(input));
  for (int axis : {0, 1}) {
    int64_t &size = shape[axis + 1];
    if (ShapedType::isDynamic(size))
      continue;
    int64_t padded = size + padding[2 * axis] + padding[2 * axis + 1];
    int64_t extent = (window[axis] - 1) * dilations[axis] + 1;
    if (extent > padded)
      return op->emitOpError()
             << "the window spans " << extent << (axis ? " columns" : " rows")
             << ", but the padded input has only " << padded;
    size = (padded - extent) / strides[axis] + 1;
  }
  return shape;
}

int64_t nn::estimateElements(ArrayRef<int64_t> shape) {
  int64_t count = 1;
  for (int64_t size : shape)
    count *= ShapedType::isDynamic(size) ? 1 : size;
  return count;
}
