#include "StridedView.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "nn/Dialect/IR/Ops.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace nn;
using namespace nn::kernel;

static StridedView::Axis makeAxis(Dim size, Dim stride) {
  return size == 1 ? StridedView::Axis() : StridedView::Axis{{size, stride}};
}

static Dim getSize(const StridedView::Axis &axis) {
  Dim size = 1;
  for (StridedView::Run run : axis)
    size *= run.size;
  return size;
}

StridedView::StridedView(Value tensor, const Dims &shape) : base(tensor) {
  for (auto [size, stride] : llvm::zip(shape, shape.getStrides()))
    axes.push_back(makeAxis(size, stride));
}

LogicalResult StridedView::broadcast(const Dims &shape) {
  axes.insert(axes.begin(), shape.size() - axes.size(), Axis());
  for (auto [axis, size] : llvm::zip(axes, shape)) {
    if (getSize(axis) == size)
      continue;
    if (axis.size() > 1)
      return failure();
    // Only a run may tell whether its size is 1.
    axis = makeAxis(
        size, axis.empty() ? 0 : axis[0].stride * lessFlag(1, axis[0].size));
  }
  return success();
}

LogicalResult StridedView::reshape(const Dims &shape) {
  Axis runs;
  for (const Axis &axis : llvm::reverse(axes))
    llvm::append_range(runs, llvm::reverse(axis));
  axes.assign(shape.size(), Axis());
  for (auto [axis, size] : llvm::zip(axes, shape)) {
    while (getSize(axis) != size) {
      if (runs.empty())
        return failure();
      Run run = runs.pop_back_val();
      Dim wanted = floorDiv(size, getSize(axis)),
          rest = floorDiv(run.size, wanted);
      if (wanted.isStatic() && rest != 1 && rest * wanted == run.size) {
        runs.push_back({rest, run.stride});
        run = {wanted, run.stride * rest};
      }
      axis.push_back(run);
    }
  }
  return success(runs.empty());
}

static LogicalResult slice(StridedView &view, SliceOp op) {
  for (auto [axis, start, size, step] :
       llvm::zip(view.axes, op.getStarts(), op.getSizes(), op.getStrides())) {
    if (axis.size() > 1 || step.getStatic() < 1)
      return failure();
    Dim stride = axis.empty() ? 0 : axis[0].stride;
    view.offset += start * stride;
    axis = makeAxis(size, stride * step);
  }
  return success();
}

StridedView StridedView::find(Value tensor) {
  Operation *op = tensor.getDefiningOp();
  if (!isa_and_present<TransposeOp, ReshapeOp, BroadcastOp, SliceOp>(op))
    return StridedView(tensor);
  StridedView view = find(op->getOperand(0));
  // A reshape of a whole tensor copies nothing anyway.
  if (isa<ReshapeOp>(op) && view.base == op->getOperand(0))
    return StridedView(tensor);
  LogicalResult result =
      TypeSwitch<Operation *, LogicalResult>(op)
          .Case([&](TransposeOp transpose) {
            view.axes = applyPermutation(view.axes, transpose.getPermutation());
            return success();
          })
          .Case([&](ReshapeOp) { return view.reshape(dimsOf(tensor)); })
          .Case([&](BroadcastOp) { return view.broadcast(dimsOf(tensor)); })
          .Case([&](SliceOp part) { return slice(view, part); });
  return succeeded(result) ? view : StridedView(tensor);
}
