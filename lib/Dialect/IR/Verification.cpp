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

LogicalResult nn::checkRange(Operation *op, SizeRules &rules, StringRef name,
                             const Dims &values, int64_t least) {
  if (llvm::all_of(values, [&](Dim value) {
        return value.isKnown() && rules.atMost(least, value) &&
               rules.atMost(value, kMaxDimension);
      }))
    return success();
  return op->emitOpError() << name << " " << formatList(values)
                           << " must lie between " << least << " and "
                           << kMaxDimension;
}

LogicalResult nn::checkOnePerAxis(Operation *op, StringRef name,
                                  const Dims &values, int64_t rank) {
  if (std::ssize(values) == rank)
    return success();
  return op->emitOpError() << name << " " << formatList(values)
                           << " must have one entry for each of " << rank
                           << " axes";
}

FailureOr<Dims> nn::inferWindowShape(Operation *op, SizeRules &rules,
                                     Value input, ArrayRef<int64_t> window,
                                     ArrayRef<int64_t> strides,
                                     ArrayRef<int64_t> dilations,
                                     ArrayRef<int64_t> padding) {
  if (failed(checkRank(op, "the input", input, 4)) ||
      failed(checkRange(op, rules, "the window", window, 1)) ||
      failed(checkRange(op, rules, "strides", strides, 1)) ||
      failed(checkRange(op, rules, "dilations", dilations, 1)) ||
      failed(checkRange(op, rules, "padding", padding, 0)))
    return failure();

  Dims shape = dimsOf(input);
  for (int axis : {0, 1}) {
    Dim &size = shape[axis + 1];
    Dim padded = size + padding[2 * axis] + padding[2 * axis + 1];
    int64_t extent = (window[axis] - 1) * dilations[axis] + 1;
    if (!rules.atMost(extent, padded))
      return op->emitOpError()
             << "the window spans " << extent << (axis ? " columns" : " rows")
             << ", but the padded input has only " << padded.str();
    size = floorDiv(padded - extent, strides[axis]) + 1;
  }
  return shape;
}
