#include "nn/CodeGen/Passes.h"
#include "nn/Dialect/Utils/Constants.h"
#include "nn/Dialect/Utils/GraphBuilder.h"

namespace nn {
#define GEN_PASS_DEF_WIDENCONVOLUTIONS
#include "nn/CodeGen/Passes.h.inc"
} // namespace nn

using namespace mlir;
using namespace nn;

/// With fewer inputs, the additions cost more than the lanes gain.
constexpr int64_t kMaxOutputs = 4, kMinInputs = 16;

static bool isNarrow(Conv2DOp op) {
  ArrayRef<int64_t> filter = shapeOf(op.getFilter());
  return elementTypeOf(op).isF32() && getConstantElements(op.getFilter()) &&
         filter[0] > 0 && filter[0] <= kMaxOutputs && filter[2] > 1 &&
         op.getStrides()[1] == 1 && shapeOf(op.getInput())[3] == filter[3] &&
         // The columns' results are then no larger than the input.
         filter[3] >= std::max(kMinInputs, filter[0] * filter[2]) &&
         dimsOf(op).product() != 0 && dimsOf(op.getInput()).product() != 0;
}

static WalkResult widenIfNarrow(Conv2DOp op) {
  if (!isNarrow(op))
    return WalkResult::advance();
  GraphBuilder b(op);
  ArrayRef<int64_t> filter = shapeOf(op.getFilter()), padding = op.getPadding();
  int64_t outputs = filter[0], columns = filter[2];
  Value stacked = b.reshape(b.transpose(op.getFilter(), {2, 0, 1, 3}),
                            {columns * outputs, filter[1], 1, filter[3]});
  Value all =
      b.make<Conv2DOp>(op.getInput(), stacked, Value(), op.getStrides(),
                       op.getDilations(), Shape{padding[0], padding[1], 0, 0});
  all = b.padWithZeros(all, {0, 0, padding[2], 0}, {0, 0, padding[3], 0});
  Value sum = op.getBias();
  for (int64_t column = 0; column < columns; ++column) {
    Value own =
        b.slice(all, {0, 0, column * op.getDilations()[1], column * outputs},
                dimsOf(op));
    sum = sum ? b.make<AddOp>(own, sum) : own;
  }
  sum = b.activate(sum, op.getActivation());
  if (b.hasFailed())
    return WalkResult::interrupt();
  op.replaceAllUsesWith(sum);
  op.erase();
  return WalkResult::advance();
}

namespace {
struct WidenConvolutions : nn::impl::WidenConvolutionsBase<WidenConvolutions> {
  void runOnOperation() override {
    if (getOperation().walk(widenIfNarrow).wasInterrupted())
      signalPassFailure();
  }
};
} // namespace
