#include "Lowering.h"

#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace nn;

static Value lower(LinalgBuilder &b, GatherOp op) {
  int64_t axis = op.getAxis();
  return b.map(op.getType(), op.getIndices(), [&](ValueRange index) {
    SmallVector<Value> source;
    for (auto [i, size] : llvm::enumerate(shapeOf(op.getInput())))
      source.push_back(size == 1 ? b.index(0) : b.op<linalg::IndexOp>(i));
    source[axis] = b.op<arith::IndexCastOp>(b.getIndexType(), index[0]);
    return b.load(op.getInput(), source, axis,
                  b.number(getStorageType(elementTypeOf(op)), 0));
  });
}

Value nn::lowerIndexing(LinalgBuilder &b, Operation *operation) {
  return TypeSwitch<Operation *, Value>(operation)
      .Case<GatherOp>([&](auto op) { return lower(b, op); })
      .Default(Value());
}
