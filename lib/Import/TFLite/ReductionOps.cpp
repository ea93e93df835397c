// Reductions, and the ops that normalise along the last axis.

#include "OpTable.h"

using namespace mlir;

namespace nn::tflite {

template <Reduction kind>
static LogicalResult buildReduce(Node &node) {
  Value input = node.input(0);
  FailureOr<Shape> listed = node.getInts(1, "the axes");
  if (failed(listed))
    return failure();
  if (listed->empty() || rankOf(input) == 0)
    return node.yield(input);

  // An axis may be listed twice, and in any order.
  SmallVector<bool> isReduced(rankOf(input));
  for (int64_t entry : *listed) {
    FailureOr<int64_t> axis = node.resolveAxis(entry, rankOf(input));
    if (failed(axis))
      return failure();
    isReduced[*axis] = true;
  }
  Shape axes, kept;
  for (auto [axis, size] : llvm::enumerate(shapeOf(input))) {
    if (isReduced[axis])
      axes.push_back(axis);
    else
      kept.push_back(size);
  }
  Value result = node.make<ReduceOp>(input, kind, axes);
  bool keepsAxes = node.options<ReducerOptions>().keep_dims();
  return node.yield(keepsAxes ? result : node.reshape(result, kept));
}

static LogicalResult buildSoftmax(Node &node) {
  Value input = node.input(0);
  int64_t axis = rankOf(input) - 1;
  if (float beta = node.options<SoftmaxOptions>().beta(); beta != 1)
    input = node.make<MulOp>(input, node.scalar(beta));
  return node.yield(node.make<SoftmaxOp>(input, axis));
}

static LogicalResult buildLogSoftmax(Node &node) {
  Value input = node.input(0);
  return node.yield(node.make<LogSoftmaxOp>(input, rankOf(input) - 1));
}

static LogicalResult buildL2Normalization(Node &node) {
  constexpr float minNorm = 1e-6F;
  Value input = node.input(0);
  Value sum = node.make<ReduceOp>(node.make<MulOp>(input, input),
                                  Reduction::Sum, Shape{rankOf(input) - 1});
  Value norm = node.clamp(node.make<SqrtOp>(sum), minNorm, INFINITY);
  return node.yieldFused(
      node.options<L2NormOptions>().fused_activation_function(),
      [&](Activation activation) {
        return node.make<DivOp>(input, norm, activation);
      });
}

ArrayRef<OpEntry> getReductionOps() {
  static const OpEntry ops[] = {
      {"L2_NORMALIZATION", {1}, buildL2Normalization},
      {"LOG_SOFTMAX", {1}, buildLogSoftmax},
      {"MEAN", {2}, buildReduce<Reduction::Mean>},
      {"REDUCE_MAX", {2}, buildReduce<Reduction::Max>},
      {"REDUCE_MIN", {2}, buildReduce<Reduction::Min>},
      {"REDUCE_PROD", {2}, buildReduce<Reduction::Product>},
      {"SOFTMAX", {1}, buildSoftmax},
      {"SUM", {2}, buildReduce<Reduction::Sum>},
  };
  return ops;
}

} // namespace nn::tflite
