#include "Verification.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;
using namespace nn;

FailureOr<Shape> CopyOp::inferShape() { return Shape(shapeOf(getInput())); }

FailureOr<Shape> ReshapeOp::inferShape() {
  if (failed(checkRange(*this, "shape", getShape(), 0)))
    return failure();
  if (!isWithinLimits(getShape()) ||
      !mayBeEqual(countElements(getShape()),
                  countElements(shapeOf(getInput()))))
    return emitOpError() << "cannot reshape " << formatList(shapeOf(getInput()))
                         << " to " << formatList(getShape());
  return Shape(getShape());
}

FailureOr<Shape> BroadcastOp::inferShape() {
  if (failed(checkRange(*this, "shape", getShape(), 0)))
    return failure();
  ArrayRef<int64_t> input = shapeOf(getInput());
  auto fits = [](int64_t from, int64_t to) {
    return from == 1 || mayBeEqual(from, to);
  };
  if (input.size() > getShape().size() ||
      !llvm::equal(input, getShape().take_back(input.size()), fits))
    return emitOpError() << "cannot broadcast " << formatList(input) << " to "
                         << formatList(getShape());
  return Shape(getShape());
}

FailureOr<Shape> TransposeOp::inferShape() {
  ArrayRef<int64_t> input = shapeOf(getInput());
  Shape sorted(getPermutation());
  llvm::sort(sorted);
  if (!llvm::equal(sorted, llvm::seq<int64_t>(input.size())))
    return emitOpError() << formatList(getPermutation())
                         << " is not a permutation of " << input.size()
                         << " axes";
  return applyPermutation(input, getPermutation());
}

FailureOr<Shape> SliceOp::inferShape() {
  ArrayRef<int64_t> input = shapeOf(getInput());
  if (failed(checkOnePerAxis(*this, "starts", getStarts(), input.size())) ||
      failed(checkOnePerAxis(*this, "sizes", getSizes(), input.size())) ||
      failed(checkOnePerAxis(*this, "strides", getStrides(), input.size())) ||
      failed(checkRange(*this, "starts", getStarts(), -1)) ||
      failed(checkRange(*this, "sizes", getSizes(), 0)) ||
      failed(checkRange(*this, "strides", getStrides(), -kMaxDimension)))
    return failure();
  for (auto [axis, extent, first, size, stride] :
       llvm::enumerate(input, getStarts(), getSizes(), getStrides())) {
    int64_t last = first + (size - 1) * stride;
    if (size == 0 || ShapedType::isDynamic(extent))
      continue;
    if (std::min(first, last) < 0 || std::max(first, last) >= extent)
      return emitOpError() << "elements " << first << " to " << last
                           << " of axis " << axis << " are not all in "
                           << formatList(input);
  }
  return Shape(getSizes());
}

std::optional<int64_t> SliceOp::getContiguousOffset() {
  int64_t offset = 0;
  for (auto [start, size, step, from, to] : llvm::zip(
           getStarts(), getSizes(), getStrides(),
           nn::getStrides(shapeOf(getInput())), nn::getStrides(getSizes()))) {
    if (size == 0 || (size > 1 && step * from != to))
      return std::nullopt;
    offset += start * from;
  }
  return offset;
}

FailureOr<Shape> ConcatOp::inferShape() {
  if (getInputs().empty())
    return emitOpError("needs at least one input");
  ArrayRef<int64_t> first = shapeOf(getInputs().front());
  int64_t axis = getAxis();
  if (failed(checkAxis(*this, axis, first.size())))
    return failure();
  Shape shape(first);
  for (Value input : getInputs().drop_front()) {
    Shape next(shapeOf(input));
    int64_t added = next.size() == shape.size()
                        ? std::exchange(next[axis], shape[axis])
                        : 0;
    if (!llvm::equal(next, shape, mayBeEqual))
      return emitOpError() << "cannot join " << formatList(first) << " and "
                           << formatList(shapeOf(input)) << " along axis "
                           << axis;
    shape[axis] = ShapedType::isDynamicShape({shape[axis], added})
                      ? ShapedType::kDynamic
                      : shape[axis] + added;
  }
  return shape;
}

FailureOr<Shape> PadOp::inferShape() {
  Shape shape(shapeOf(getInput()));
  if (failed(checkOnePerAxis(*this, "low", getLow(), shape.size())) ||
      failed(checkOnePerAxis(*this, "high", getHigh(), shape.size())) ||
      failed(checkRange(*this, "low", getLow(), 0)) ||
      failed(checkRange(*this, "high", getHigh(), 0)))
    return failure();
  if (getValue() && countElements(shapeOf(getValue())) != 1)
    return emitOpError() << "the value must have one element, but its shape is "
                         << formatList(shapeOf(getValue()));
  for (auto [axis, size, low, high] :
       llvm::enumerate(shape, getLow(), getHigh())) {
    if (ShapedType::isDynamic(size))
      continue;
    int64_t most = std::max<int64_t>(size - (getMode() == PadMode::Reflect), 0);
    if (getMode() != PadMode::Constant && std::max(low, high) > most)
      return emitOpError() << "can mirror at most " << most
                           << " elements of axis " << axis << ", not "
                           << std::max(low, high);
    size += low + high;
  }
  return shape;
}

FailureOr<Shape> ResizeOp::inferShape() {
  if (failed(checkRank(*this, "the input", getInput(), 4)) ||
      failed(checkRange(*this, "size", getSize(), 1)))
    return failure();
  ArrayRef<int64_t> input = shapeOf(getInput());
  if (getInterpolation() == Interpolation::Linear &&
      !getExpressedType(elementTypeOf(getInput())).isF32())
    return emitOpError() << "cannot interpolate elements of type "
                         << elementTypeOf(getInput());
  if (input[1] == 0 || input[2] == 0)
    return emitOpError() << "cannot resize the empty image "
                         << formatList(input);
  return Shape{input[0], getSize()[0], getSize()[1], input[3]};
}

LogicalResult LoadOp::verify() {
  int64_t rank = rankOf(getSource());
  if (std::ssize(getIndices()) != rank)
    return emitOpError() << "has " << getIndices().size()
                         << " indices for a tensor of rank " << rank;
  return success(llvm::all_of(getChecked(), [&](int64_t axis) {
    return succeeded(checkAxis(*this, axis, rank));
  }));
}
