// Ops whose addresses depend on data, or whose elements depend on each other.

#include "Procedure.h"

using namespace mlir;
using namespace nn;

static Value toIndex(LinalgBuilder &b, Value integer) {
  return b.op<arith::IndexCastOp>(b.getIndexType(), integer);
}

static Value lower(LinalgBuilder &b, GatherOp op) {
  int64_t axis = op.getAxis();
  return b.map(op.getType(), op.getIndices(), [&](ValueRange index) {
    SmallVector<Value> source;
    for (auto [i, size] : llvm::enumerate(dimsOf(op.getInput())))
      source.push_back(b.follow(b.op<linalg::IndexOp>(i), size, dimsOf(op)[i]));
    source[axis] = toIndex(b, index[0]);
    return b.load(op.getInput(), source, axis,
                  b.number(getStorageType(elementTypeOf(op)), 0));
  });
}

static Value lower(LinalgBuilder &b, ScatterOp op) {
  int64_t axis = op.getAxis();
  Procedure p(b, op.getType(), op.getInput());
  p.forEachPosition(dimsOf(op.getUpdates()), [&](ValueRange position) {
    SmallVector<Value> source, target(position);
    for (auto [i, size, updates] :
         llvm::zip(position, dimsOf(op.getIndices()), dimsOf(op.getUpdates())))
      source.push_back(b.follow(i, size, updates));
    target[axis] = toIndex(b, b.load(op.getIndices(), source));
    p.when(p.isBelow(target[axis], b.index(dimsOf(op)[axis])), [&] {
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
  Type element = elementTypeOf(op);
  Type wide = element.isFloat() ? b.getF64Type() : element;
  Dims starts = dimsOf(op);
  Value length = b.index(std::exchange(starts[axis], 1));
  p.forEachPosition(starts, [&](ValueRange start) {
    p.repeat(
        {b.index(0), b.number(getStorageType(wide), -0.0)},
        [&](ValueRange at) { return p.isBelow(at[0], length); },
        [&](ValueRange at) {
          SmallVector<Value> position(start);
          position[axis] = at[0];
          Value term = Arithmetic(b, element)
                           .convert(b.load(op.getInput(), position), wide);
          Arithmetic sums(b, wide);
          Value sum = sums.combine(Reduction::Sum, at[1], term);
          p.store(sums.convert(sum, element), position);
          return Procedure::Values{b.scale(at[0], 1, 1), sum};
        });
  });
  return p.getResult();
}

static Value lower(LinalgBuilder &b, IotaOp op) {
  return b.generate(op.getType(), [&](ValueRange position) {
    return b.op<arith::IndexCastOp>(b.getI32Type(), position[0]);
  });
}

static Value lower(LinalgBuilder &b, SizesOp op) {
  Procedure p(b, op.getType());
  ArrayRef<int64_t> shape = op.getShape();
  for (auto [offset, value] : llvm::enumerate(op.getValues())) {
    SmallVector<Value> position;
    for (auto [size, stride] : llvm::zip(shape, getStrides(shape)))
      position.push_back(b.index(offset / stride % size));
    p.store(b.op<arith::IndexCastOp>(elementTypeOf(op), b.index(value)),
            position);
  }
  return p.getResult();
}

void nn::attachIndexingLowerings(MLIRContext &context) {
  attachLowering(context,
                 [](LinalgBuilder &b, auto op) -> decltype(lower(b, op)) {
                   return lower(b, op);
                 });
}
