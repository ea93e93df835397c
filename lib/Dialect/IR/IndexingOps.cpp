#include "Number.h"
#include "Verification.h"

using namespace mlir;
using namespace nn;

FailureOr<Dims> GatherOp::inferShape(SizeRules &rules) {
  Dims input = dimsOf(getInput());
  if (failed(checkAxis(*this, getAxis(), input.size())) ||
      failed(checkRank(*this, "the indices", getIndices(), input.size())))
    return failure();
  input[getAxis()] = 1;
  if (std::optional<Dims> shape = rules.broadcast(input, dimsOf(getIndices())))
    return *shape;
  return emitOpError() << "shapes " << formatList(dimsOf(getInput())) << " and "
                       << formatList(dimsOf(getIndices()))
                       << " do not broadcast outside axis " << getAxis();
}

namespace {
/// Where each position of `space` lies in the tensor that an op indexes.
class IndexedOffsets {
public:
  template <typename Op>
  IndexedOffsets(Op op, Attribute data, ArrayRef<int64_t> space)
      : space(space), indices(op.getIndices(), data),
        indexStrides(
            getBroadcastStrides(shapeOf(op.getIndices()), space.size())),
        strides(getBroadcastStrides(shapeOf(op.getInput()), space.size())),
        size(shapeOf(op.getInput())[op.getAxis()]),
        step(std::exchange(strides[op.getAxis()], 0)) {}

  std::optional<int64_t> operator[](int64_t position) const {
    int64_t index =
        indices[getOffset(position, space, indexStrides)].bits.getSExtValue();
    if (index < 0 || index >= size)
      return std::nullopt;
    return getOffset(position, space, strides) + index * step;
  }

private:
  ArrayRef<int64_t> space;
  Numbers indices;
  Shape indexStrides, strides;
  int64_t size, step;
};
} // namespace

OpFoldResult GatherOp::fold(FoldAdaptor adaptor) {
  if (!isWorthFolding(*this, adaptor.getOperands()))
    return {};
  Numbers input(getInput(), adaptor.getInput());
  IndexedOffsets offsets(*this, adaptor.getIndices(), shapeOf(*this));
  Number zero(elementTypeOf(*this),
              APInt::getZero(getType().getElementTypeBitWidth()));
  return makeNumbers(getType(), [&](int64_t position) {
    std::optional<int64_t> offset = offsets[position];
    return offset ? input[*offset] : zero;
  });
}

FailureOr<Dims> ScatterOp::inferShape(SizeRules &rules) {
  Dims shape = dimsOf(getInput()), updates = dimsOf(getUpdates());
  if (failed(checkAxis(*this, getAxis(), shape.size())) ||
      failed(checkRank(*this, "the indices", getIndices(), shape.size())) ||
      failed(checkRank(*this, "the updates", getUpdates(), shape.size())))
    return failure();
  if (getCombine() == Reduction::Mean)
    return emitOpError("cannot combine by the mean");
  if (!llvm::equal(dimsOf(getIndices()), updates,
                   [&](Dim a, Dim b) { return rules.broadcastsTo(a, b); }))
    return emitOpError() << "indices of shape "
                         << formatList(dimsOf(getIndices()))
                         << " do not broadcast to the updates' "
                         << formatList(updates);
  updates[getAxis()] = shape[getAxis()];
  if (!rules.equal(shape, updates))
    return emitOpError() << "shapes " << formatList(shape) << " and "
                         << formatList(dimsOf(getUpdates()))
                         << " differ outside axis " << getAxis();
  return shape;
}

OpFoldResult ScatterOp::fold(FoldAdaptor adaptor) {
  if (!isWorthFolding(*this, adaptor.getOperands()))
    return {};
  Numbers input(getInput(), adaptor.getInput());
  Numbers updates(getUpdates(), adaptor.getUpdates());
  IndexedOffsets offsets(*this, adaptor.getIndices(), shapeOf(getUpdates()));
  auto result = llvm::map_to_vector(llvm::seq(getType().getNumElements()),
                                    [&](int64_t i) { return input[i]; });
  std::optional<Reduction> kind = getCombine();
  for (int64_t i : llvm::seq(countElements(shapeOf(getUpdates()))))
    if (std::optional<int64_t> offset = offsets[i])
      result[*offset] =
          kind ? result[*offset].combine(*kind, updates[i]) : updates[i];
  return makeNumbers(getType(), [&](int64_t i) { return result[i]; });
}

FailureOr<Dims> TopKOp::inferShape(SizeRules &rules) {
  Dims shape = dimsOf(getInput());
  Dim k = getK();
  if (shape.empty() || !k.isKnown() || !rules.atMost(0, k) ||
      !rules.atMost(k, shape.back()))
    return emitOpError() << "cannot take " << k.str()
                         << " elements from the last axis of "
                         << formatList(shape);
  shape.back() = k;
  return shape;
}

FailureOr<Dims> NonMaxSuppressionOp::inferShape(SizeRules &rules) {
  Dim count = getCount();
  if (failed(checkRank(*this, "the scores", getScores(), 2)) ||
      failed(checkRange(*this, rules, "count", {count}, 0)))
    return failure();
  Dims scores = dimsOf(getScores());
  if (Dims boxes{scores[1], 4}; !rules.equal(dimsOf(getBoxes()), boxes))
    return emitOpError() << "the boxes must have shape " << formatList(boxes)
                         << ", not " << formatList(dimsOf(getBoxes()));
  for (Value limit : getOperands().drop_front(2))
    if (countElements(shapeOf(limit)) != 1)
      return emitOpError()
             << "a threshold must have one element, but its shape is "
             << formatList(dimsOf(limit));
  return Dims{scores[0], count};
}

LogicalResult ProcedureOp::verify() {
  if (getInitial() && getInitial().getType() != getType())
    return emitOpError() << "cannot start as a " << getInitial().getType();
  Type memory = MemRefType::get(shapeOf(*this), elementTypeOf(*this));
  if (llvm::equal(getRegion().getArgumentTypes(), ArrayRef(memory)))
    return success();
  return emitOpError() << "needs one block argument, of type " << memory;
}
