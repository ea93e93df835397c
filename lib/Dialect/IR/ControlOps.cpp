#include "nn/Dialect/IR/Ops.h"

using namespace mlir;
using namespace nn;

static LogicalResult checkCondition(Operation *op, Value condition) {
  if (elementTypeOf(condition).isInteger(1) && dimsOf(condition).product() == 1)
    return success();
  return op->emitOpError() << "needs one boolean as its condition, not "
                           << condition.getType();
}

/// Sizes are compared when the op runs.
static bool canFlow(Type from, Type to, int64_t addedAxes = 0) {
  if (!isGraphTensor(from) || !isGraphTensor(to))
    return false;
  auto a = cast<RankedTensorType>(from), b = cast<RankedTensorType>(to);
  return isWithinLimits(b.getShape()) &&
         a.getElementType() == b.getElementType() &&
         a.getRank() + addedAxes == b.getRank();
}

static LogicalResult checkFlow(Operation *op, TypeRange from, TypeRange to,
                               int64_t addedAxes = 0) {
  if (from.size() != to.size())
    return op->emitOpError()
           << "passes " << from.size() << " values to " << to.size();
  for (auto [source, target] : llvm::zip(from, to))
    if (!canFlow(source, target, addedAxes))
      return op->emitOpError()
             << "cannot pass a " << source << " to a " << target;
  return success();
}

static FailureOr<ValueRange> findYielded(Region &region) {
  if (auto yield = dyn_cast<YieldOp>(region.front().back()))
    return ValueRange(yield.getValues());
  return region.getParentOp()->emitOpError("must end its blocks in nn.yield");
}

LogicalResult IfOp::verifyDataFlow() {
  for (Region &region : (*this)->getRegions()) {
    FailureOr<ValueRange> yielded = findYielded(region);
    if (failed(yielded) ||
        failed(checkFlow(*this, {}, region.getArgumentTypes())) ||
        failed(checkFlow(*this, *yielded, getResultTypes())))
      return failure();
  }
  return checkCondition(*this, getCondition());
}

OperandRange IfOp::getYieldedValues(Region &region) {
  return region.front().back().getOperands();
}

void IfOp::getSuccessorRegions(RegionBranchPoint point,
                               SmallVectorImpl<RegionSuccessor> &successors) {
  if (point.isParent())
    successors.append({&getThenRegion(), &getElseRegion()});
  else
    successors.emplace_back(getOperation(), getOperation()->getResults());
}

bool IfOp::areTypesCompatible(Type a, Type b) { return canFlow(a, b); }

LogicalResult LoopOp::verifyDataFlow() {
  FailureOr<ValueRange> yielded = findYielded(getBody());
  if (failed(yielded))
    return failure();
  size_t count = getInitial().size();
  if (yielded->size() != 1 + getNumResults() || getNumResults() < count)
    return emitOpError("must yield a condition, and then a value for each "
                       "result, of which the first are carried");
  ValueRange arguments = getBody().getArguments(), initial = getInitial();
  ValueRange next = yielded->drop_front(), results = getResults();
  return success(
      succeeded(checkCondition(*this, getCondition())) &&
      succeeded(checkCondition(*this, yielded->front())) &&
      succeeded(checkFlow(*this, initial, arguments)) &&
      succeeded(checkFlow(*this, next.take_front(count), arguments)) &&
      succeeded(checkFlow(*this, arguments, results.take_front(count))) &&
      succeeded(checkFlow(*this, next.drop_front(count),
                          results.drop_front(count), /*addedAxes=*/1)));
}

OperandRange LoopOp::getYieldedValues(Region &region) {
  return region.front().back().getOperands().drop_front();
}

// The stacked results are computed, not passed on.
void LoopOp::getSuccessorRegions(RegionBranchPoint,
                                 SmallVectorImpl<RegionSuccessor> &successors) {
  successors.emplace_back(&getBody(), getBody().getArguments());
  successors.emplace_back(
      getOperation(),
      getOperation()->getResults().take_front(getInitial().size()));
}

OperandRange LoopOp::getEntrySuccessorOperands(RegionSuccessor) {
  return getInitial();
}

bool LoopOp::areTypesCompatible(Type a, Type b) { return canFlow(a, b); }

MutableOperandRange YieldOp::getMutableSuccessorOperands(RegionSuccessor) {
  auto loop = dyn_cast<LoopOp>((*this)->getParentOp());
  return loop ? getValuesMutable().slice(1, loop.getInitial().size())
              : getValuesMutable();
}
