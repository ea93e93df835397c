// The ops' parts of `PermutableOp`.

#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "nn/Dialect/IR/Ops.h"

using namespace mlir;
using namespace nn;

static Dims permute(const Dims &list, ArrayRef<int64_t> order) {
  return applyPermutation(ArrayRef<Dim>(list), invertPermutationVector(order));
}

void ConcatOp::permuteAxes(ArrayRef<int64_t> order) {
  setAxis(order[getAxis()]);
}

void GatherOp::permuteAxes(ArrayRef<int64_t> order) {
  setAxis(order[getAxis()]);
}

void SoftmaxOp::permuteAxes(ArrayRef<int64_t> order) {
  setAxis(order[getAxis()]);
}

void LogSoftmaxOp::permuteAxes(ArrayRef<int64_t> order) {
  setAxis(order[getAxis()]);
}

void SliceOp::permuteAxes(ArrayRef<int64_t> order) {
  setStarts(permute(getStarts(), order));
  setSizes(permute(getSizes(), order));
  setStrides(permute(getStrides(), order));
}

void PadOp::permuteAxes(ArrayRef<int64_t> order) {
  setLow(permute(getLow(), order));
  setHigh(permute(getHigh(), order));
}

void ReduceOp::permuteAxes(ArrayRef<int64_t> order) {
  Shape axes =
      llvm::map_to_vector(getAxes(), [&](int64_t axis) { return order[axis]; });
  llvm::sort(axes);
  setAxes(axes);
}
