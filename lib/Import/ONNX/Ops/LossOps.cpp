#include "Import/ONNX/OpTable.h"
#include "nn/Builders/Expr.h"
#include "nn/Builders/Indexing.h"

using namespace mlir;

namespace nn::onnx {

static Value computeLoss(Node &node, Value logProbabilities) {
  StringRef reduction = node.getChoice("reduction", {"mean", "sum", "none"});
  if (node.hasFailed() ||
      failed(node.checkMinRank(logProbabilities, "the input", 2)))
    return {};
  Dims shape = dimsOf(logProbabilities),
       samples = Dims{shape[0]}.join(shape.dropFront(2));
  Expr targets(node, toIndices(node, node.withShape(node.input(1), "the target",
                                                    samples)));
  Value counts =
      node.has("ignore_index")
          ? node.compare(targets, Comparison::NotEqual,
                         targets.with(Dim(node.getInt("ignore_index"))))
          : node.integers(node.getI1Type(), {}, 1);
  node.checkRange(targets.where(counts, 0), 0, shape[1] - 1, "a target");

  Expr losses =
      -Expr(node, node.make<GatherOp>(logProbabilities, targets.expand(1), 1))
           .reshape(samples);
  Expr weights = losses.with(1).broadcast(samples);
  if (node.input(2))
    weights = weights.with(
        take(node, node.withShape(node.input(2), "the weights", {shape[1]}),
             targets, 0));
  losses = (losses * weights).where(counts, 0);
  if (reduction == "none")
    return losses;
  Expr total = losses.reduceAll(Reduction::Sum);
  return reduction == "sum"
             ? total
             : total / weights.where(counts, 0).reduceAll(Reduction::Sum);
}

static LogicalResult buildNegativeLogLikelihoodLoss(Node &node) {
  return node.yield(computeLoss(node, node.input(0)));
}

static LogicalResult buildSoftmaxCrossEntropyLoss(Node &node) {
  Value logProbabilities = node.make<LogSoftmaxOp>(node.input(0), 1);
  return node.yield({computeLoss(node, logProbabilities), logProbabilities});
}

ArrayRef<OpEntry> getLossOps() {
  static const OpEntry ops[] = {
      {"NegativeLogLikelihoodLoss", {2, 3}, buildNegativeLogLikelihoodLoss},
      {"SoftmaxCrossEntropyLoss", {2, 3, 2}, buildSoftmaxCrossEntropyLoss},
  };
  return ops;
}

} // namespace nn::onnx
