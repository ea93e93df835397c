// Ops whose addresses depend on data, or whose elements depend on each other.

#include "Procedure.h"

#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace nn;

static Value toIndex(LinalgBuilder &b, Value integer) {
  return b.op<arith::IndexCastOp>(b.getIndexType(), integer);
}

static Value lower(LinalgBuilder &b, GatherOp op) {
  int64_t axis = op.getAxis();
  return b.map(op.getType(), op.getIndices(), [&](ValueRange index) {
    SmallVector<Value> source;
    for (auto [i, size] : llvm::enumerate(shapeOf(op.getInput())))
      source.push_back(size == 1 ? b.index(0) : b.op<linalg::IndexOp>(i));
    source[axis] = toIndex(b, index[0]);
    return b.load(op.getInput(), source, axis,
                  b.number(getStorageType(elementTypeOf(op)), 0));
  });
}

static Value lower(LinalgBuilder &b, ScatterOp op) {
  int64_t axis = op.getAxis();
  Procedure p(b, op.getType());
  p.forEachPosition(shapeOf(op), [&](ValueRange position) {
    p.store(b.load(op.getInput(), position), position);
  });
  p.forEachPosition(shapeOf(op.getUpdates()), [&](ValueRange position) {
    SmallVector<Value> source, target(position);
    for (auto [i, size] : llvm::zip(position, shapeOf(op.getIndices())))
      source.push_back(size == 1 ? b.index(0) : i);
    target[axis] = toIndex(b, b.load(op.getIndices(), source));
    p.when(p.isBelow(target[axis], b.index(shapeOf(op)[axis])), [&] {
      Value update = b.load(op.getUpdates(), position);
      if (std::optional<Reduction> kind = op.getCombine())
        update = Arithmetic(b, elementTypeOf(op))
                     .combine(*kind, p.load(target), update);
      p.store(update, target);
    });
  });
  return p.getResult();
}

static Value lower(LinalgBuilder &b, CumSumOp op) {
  int64_t axis = op.getAxis();
  Procedure p(b, op.getType());
  p.forEachPosition(shapeOf(op), [&](ValueRange position) {
    Value term = b.load(op.getInput(), position);
    p.store(term, position);
    p.when(p.isBelow(b.index(0), position[axis]), [&] {
      SmallVector<Value> previous(position);
      previous[axis] = b.scale(position[axis], 1, -1);
      p.store(Arithmetic(b, elementTypeOf(op))
                  .combine(Reduction::Sum, p.load(previous), term),
              position);
    });
  });
  return p.getResult();
}

Value nn::lowerIndexing(LinalgBuilder &b, Operation *operation) {
  return TypeSwitch<Operation *, Value>(operation)
      .Case<GatherOp, ScatterOp, CumSumOp>(
          [&](auto op) { return lower(b, op); })
      .Default(Value());
}
