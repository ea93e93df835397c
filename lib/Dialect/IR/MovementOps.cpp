#include "Verification.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;
using namespace nn;

FailureOr<Dims> CopyOp::inferShape(SizeRules &rules) {
  return dimsOf(getInput());
}

FailureOr<Dims> ReshapeOp::inferShape(SizeRules &rules) {
  if (failed(checkRange(*this, rules, "shape", getShape(), 0)))
    return failure();
  if (!isWithinLimits(getShape().getStatic()) ||
      !rules.equal(getShape().product(), dimsOf(getInput()).product()))
    return emitOpError() << "cannot reshape " << formatList(dimsOf(getInput()))
                         << " to " << formatList(getShape());
  return getShape();
}

FailureOr<Dims> BroadcastOp::inferShape(SizeRules &rules) {
  if (failed(checkRange(*this, rules, "shape", getShape(), 0)))
    return failure();
  Dims input = dimsOf(getInput());
  auto fits = [&](Dim from, Dim to) { return rules.broadcastsTo(from, to); };
  if (input.size() > getShape().size() ||
      !llvm::equal(input, getShape().takeBack(input.size()), fits))
    return emitOpError() << "cannot broadcast " << formatList(input) << " to "
                         << formatList(getShape());
  return getShape();
}

FailureOr<Dims> TransposeOp::inferShape(SizeRules &rules) {
  Dims input = dimsOf(getInput());
  Shape sorted(getPermutation());
  llvm::sort(sorted);
  if (!llvm::equal(sorted, llvm::seq<int64_t>(input.size())))
    return emitOpError() << formatList(getPermutation())
                         << " is not a permutation of " << input.size()
                         << " axes";
  return Dims(applyPermutation(ArrayRef<Dim>(input), getPermutation()));
}

FailureOr<Dims> SliceOp::inferShape(SizeRules &rules) {
  Dims input = dimsOf(getInput());
  if (failed(checkOnePerAxis(*this, "starts", getStarts(), input.size())) ||
      failed(checkOnePerAxis(*this, "sizes", getSizes(), input.size())) ||
      failed(checkOnePerAxis(*this, "strides", getStrides(), input.size())) ||
      failed(checkRange(*this, rules, "starts", getStarts(), -1)) ||
      failed(checkRange(*this, rules, "sizes", getSizes(), 0)) ||
      failed(checkRange(*this, rules, "strides", getStrides(), -kMaxDimension)))
    return failure();
  for (auto [axis, extent, first, size, stride] :
       llvm::enumerate(input, getStarts(), getSizes(), getStrides())) {
    // An empty slice may start anywhere.
    Dim last = first + (size - 1) * stride, reads = minOf(size, 1);
    for (Dim end : {first, last})
      if (!rules.atMost(0, reads * end) ||
          !rules.atMost(reads * (end + 1), extent))
        return emitOpError() << "elements " << first.str() << " to "
                             << last.str() << " of axis " << axis
                             << " are not all in " << formatList(input);
  }
  return getSizes();
}

std::optional<Dim> SliceOp::getContiguousOffset() {
  Dim offset = 0;
  for (auto [start, size, step, from, to] :
       llvm::zip(getStarts(), getSizes(), getStrides(),
                 dimsOf(getInput()).getStrides(), getSizes().getStrides())) {
    if (size == 0 || (size != 1 && step * from != to))
      return std::nullopt;
    offset += start * from;
  }
  return offset;
}

FailureOr<Dims> ConcatOp::inferShape(SizeRules &rules) {
  if (getInputs().empty())
    return emitOpError("needs at least one input");
  Dims first = dimsOf(getInputs().front());
  int64_t axis = getAxis();
  if (failed(checkAxis(*this, axis, first.size())))
    return failure();
  Dims shape = first, lengths{first[axis]};
  for (Value input : getInputs().drop_front()) {
    Dims next = dimsOf(input);
    Dim added = next.size() == shape.size()
                    ? std::exchange(next[axis], shape[axis])
                    : 0;
    if (!rules.equal(next, shape))
      return emitOpError() << "cannot join " << formatList(first) << " and "
                           << formatList(dimsOf(input)) << " along axis "
                           << axis;
    for (auto [size, other] : llvm::zip(shape, next))
      size = other.isStatic() ? other : size;
    lengths.push_back(added);
  }
  // In pairs, since each sum takes as long as its polynomial is.
  for (size_t i = 0; i + 1 < lengths.size(); i += 2)
    lengths.push_back(lengths[i] + lengths[i + 1]);
  shape[axis] = lengths.back();
  return shape;
}

FailureOr<Dims> PadOp::inferShape(SizeRules &rules) {
  Dims shape = dimsOf(getInput());
  if (failed(checkOnePerAxis(*this, "low", getLow(), shape.size())) ||
      failed(checkOnePerAxis(*this, "high", getHigh(), shape.size())) ||
      failed(checkRange(*this, rules, "low", getLow(), 0)) ||
      failed(checkRange(*this, rules, "high", getHigh(), 0)))
    return failure();
  if (getValue() && countElements(shapeOf(getValue())) != 1)
    return emitOpError() << "the value must have one element, but its shape is "
                         << formatList(dimsOf(getValue()));
  for (auto [axis, size, low, high] :
       llvm::enumerate(shape, getLow(), getHigh())) {
    Dim most = maxOf(size - (getMode() == PadMode::Reflect), 0);
    Dim wider = maxOf(low, high);
    bool mirrors =
        getMode() == PadMode::Reflect || getMode() == PadMode::Symmetric;
    if (mirrors && !rules.atMost(wider, most))
      return emitOpError() << "can mirror at most " << most.str()
                           << " elements of axis " << axis << ", not "
                           << wider.str();
    if (getMode() != PadMode::Constant && !rules.atMost(minOf(wider, 1), size))
      return emitOpError() << "has no element to repeat on axis " << axis;
    size += low + high;
  }
  return shape;
}

FailureOr<Dims> ResizeOp::inferShape(SizeRules &rules) {
  if (failed(checkRank(*this, "the input", getInput(), 4)) ||
      failed(checkOnePerAxis(*this, "size", getSize(), 2)) ||
      failed(checkRange(*this, rules, "size", getSize(), 1)))
    return failure();
  Dims input = dimsOf(getInput());
  if (getInterpolation() == Interpolation::Linear &&
      !isa<Float32Type, Float64Type>(
          getExpressedType(elementTypeOf(getInput()))))
    return emitOpError() << "cannot interpolate elements of type "
                         << elementTypeOf(getInput());
  if (!rules.atMost(1, input[1]) || !rules.atMost(1, input[2]))
    return emitOpError() << "cannot resize the empty image "
                         << formatList(input);
  return Dims{input[0], getSize()[0], getSize()[1], input[3]};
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
