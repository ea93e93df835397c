#include "nn/CodeGen/Passes.h"
#include "nn/Dialect/Utils/GraphBuilder.h"

namespace nn {
#define GEN_PASS_DEF_EXPANDCOMPOSITES
#include "nn/CodeGen/Passes.h.inc"
} // namespace nn

using namespace mlir;
using namespace nn;

static Value expand(GraphBuilder &b, LayerNormOp op) {
  Value x = op.getInput();
  auto mean = [&](Value terms) {
    return b.make<ReduceOp>(terms, Reduction::Mean, Shape{rankOf(x) - 1});
  };
  // Each use has a difference of its own, which fuses and so is never stored.
  Value centre = mean(x), deviation = b.make<SubOp>(x, centre);
  Value variance = mean(b.make<MulOp>(deviation, b.make<SubOp>(x, centre)));
  Value factor = b.make<RsqrtOp>(
      b.make<AddOp>(variance, b.like(x, op.getEpsilon().convertToFloat())));
  Value normal = b.make<MulOp>(b.make<SubOp>(x, centre), factor);
  return b.make<AddOp>(b.make<MulOp>(normal, op.getScale()), op.getBias());
}

static Value expand(GraphBuilder &b, AttentionOp op) {
  Value scores = b.make<MatMulOp>(op.getQuery(), op.getKey(), Value(),
                                  /*transpose_rhs=*/true);
  scores =
      b.make<MulOp>(scores, b.like(scores, op.getScale().convertToFloat()));
  if (op.getMask())
    scores = b.make<AddOp>(scores, op.getMask());
  if (!scores)
    return {};
  // The softmax divides last, since the result is mostly smaller than the
  // scores.
  Shape keys{rankOf(scores) - 1};
  Value powers = b.make<ExpOp>(
      b.make<SubOp>(scores, b.make<ReduceOp>(scores, Reduction::Max, keys)));
  // The sum is at least 1, unless there are no keys, which gives zeros.
  Value sums = b.make<ReduceOp>(powers, Reduction::Sum, keys);
  Value factors = b.make<DivOp>(b.like(sums, 1), b.clamp(sums, 0.5, INFINITY));
  return b.make<MulOp>(
      b.make<MatMulOp>(powers, op.getValue(), Value(), /*transpose_rhs=*/false),
      factors);
}

template <typename Op>
static WalkResult replace(Op op) {
  GraphBuilder b(op);
  Value result = b.reshape(expand(b, op), dimsOf(op));
  if (!result)
    return WalkResult::interrupt();
  op.replaceAllUsesWith(result);
  op.erase();
  return WalkResult::advance();
}

namespace {
struct ExpandComposites : nn::impl::ExpandCompositesBase<ExpandComposites> {
  void runOnOperation() override {
    if (getOperation().walk(replace<LayerNormOp>).wasInterrupted() ||
        getOperation().walk(replace<AttentionOp>).wasInterrupted())
      signalPassFailure();
  }
};
} // namespace
