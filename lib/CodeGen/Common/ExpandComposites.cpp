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

static Value hideOutsideWindow(GraphBuilder &b, Value scores,
                               const Dims &window) {
  Dims shape = dimsOf(scores).takeBack(2);
  auto number = [&](int axis) {
    return b.convert(b.iota(shape[axis], axis, 2), b.getI64Type());
  };
  Value keys = number(1), distances = b.make<SubOp>(keys, number(0));
  for (auto [end, isInside] :
       llvm::zip(window,
                 std::array{Comparison::GreaterEqual, Comparison::LessEqual})) {
    Value isVisible =
        b.compare(distances, isInside, b.sizeLike(distances, end));
    scores = b.select(isVisible, scores, b.like(scores, -INFINITY));
  }
  return scores;
}

static Value expand(GraphBuilder &b, AttentionOp op) {
  Value scores = b.make<MatMulOp>(op.getQuery(), op.getKey(), Value(),
                                  /*transpose_rhs=*/true);
  scores =
      b.make<MulOp>(scores, b.like(scores, op.getScale().convertToFloat()));
  if (float cap = op.getCap().convertToFloat(); cap > 0) {
    scores = b.make<TanhOp>(b.make<DivOp>(scores, b.like(scores, cap)));
    scores = b.make<MulOp>(scores, b.like(scores, cap));
  }
  if (op.getMask())
    scores = b.make<AddOp>(scores, op.getMask());
  if (scores && op.getWindow())
    scores = hideOutsideWindow(b, scores, *op.getWindow());
  if (!scores)
    return {};
  // The softmax divides last, since the result is mostly smaller than the
  // scores.
  Shape keys{rankOf(scores) - 1};
  Value most = b.make<ReduceOp>(scores, Reduction::Max, keys);
  Value powers = b.make<ExpOp>(b.make<SubOp>(scores, most));
  if (op.getClearsHidden() || op.getClearsNan()) {
    Value isKept =
        op.getClearsNan()
            ? b.compare(b.make<AbsOp>(most), Comparison::Less,
                        b.like(most, INFINITY))
            : b.compare(most, Comparison::NotEqual, b.like(most, -INFINITY));
    powers = b.select(isKept, powers, b.like(powers, 0));
  }
  // The sum is at least 1, unless there are no keys, which gives zeros.
  Value sums = b.make<ReduceOp>(powers, Reduction::Sum, keys);
  Value factors = b.make<DivOp>(b.like(sums, 1), b.clamp(sums, 0.5, INFINITY));
  return b.make<MulOp>(
      b.make<MatMulOp>(powers, op.getValue(), Value(), /*transpose_rhs=*/false),
      factors);
}

/// A whole tensor's extreme is that of its rows' extremes, which threads can
/// share, and which can be found as the rows are made.
static void splitByRows(ReduceOp op) {
  constexpr int64_t minLength = 128;
  Dims shape = dimsOf(op.getInput());
  if (!llvm::is_contained({Reduction::Min, Reduction::Max}, op.getKind()) ||
      shape.size() < 2 || op.getAxes().size() != shape.size() ||
      shape.back().getStatic() < minLength || shape.dropBack().product() == 1)
    return;
  op.getInputMutable().assign(GraphBuilder(op).make<ReduceOp>(
      op.getInput(), op.getKind(), op.getAxes().take_back()));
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
    getOperation().walk(splitByRows);
    if (getOperation().walk(replace<LayerNormOp>).wasInterrupted() ||
        getOperation().walk(replace<AttentionOp>).wasInterrupted())
      signalPassFailure();
  }
};
} // namespace
