// Reductions, and the ops that scan, rank or normalise along an axis.

#include "Import/TFLite/OpTable.h"
#include "nn/Builders/Normalization.h"
#include "nn/Builders/Reductions.h"
#include "nn/Builders/Shapes.h"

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

  FailureOr<Shape> axes = node.resolveAxisSet(*listed, rankOf(input));
  if (failed(axes))
    return failure();
  Value result = node.make<ReduceOp>(input, kind, *axes);
  bool keepsAxes = NN_OPTION(node.options<ReducerOptions>(), keep_dims);
  return node.yield(keepsAxes
                        ? result
                        : node.reshape(result, dropAxes(dimsOf(input), *axes)));
}

template <Reduction kind>
static LogicalResult buildArgExtreme(Node &node) {
  Value input = node.input(0);
  FailureOr<int64_t> axis = node.getAxis(1, rankOf(input));
  if (failed(axis))
    return failure();
  Dims shape = dimsOf(input);
  if (failed(node.requireAtMost({1}, {shape[*axis]},
                                "axis " + Twine(*axis) + " of " +
                                    formatList(shape) + " is empty")))
    return failure();
  shape.erase(shape.begin() + *axis);
  Value indices = node.convert(findExtreme(node, input, kind, *axis),
                               node.getResultType(0).getElementType());
  return node.yield(node.reshape(indices, shape));
}

static LogicalResult buildCumSum(Node &node) {
  auto options = node.options<CumsumOptions>();
  FailureOr<int64_t> axis = node.getAxis(1, rankOf(node.input(0)));
  if (failed(axis))
    return failure();
  return node.yield(sumCumulatively(node, node.input(0), *axis,
                                    NN_OPTION(options, exclusive),
                                    NN_OPTION(options, reverse)));
}

static LogicalResult buildTopK(Node &node) {
  Value input = node.input(0);
  FailureOr<Dims> k = node.getDims(1, "k", 1);
  if (failed(k))
    return failure();
  Value indices = node.makeAs<TopKOp>(node.getI32Type(), input, k->front());
  return node.yield(
      {node.make<GatherOp>(input, indices, rankOf(input) - 1),
       node.convert(indices, node.getResultType(1).getElementType())});
}

static LogicalResult buildSoftmax(Node &node) {
  Value input = node.input(0);
  int64_t axis = rankOf(input) - 1;
  if (float beta = NN_OPTION(node.options<SoftmaxOptions>(), beta); beta != 1)
    input = node.make<MulOp>(input, node.scalar(beta));
  return node.yield(node.make<SoftmaxOp>(input, axis));
}

static LogicalResult buildLogSoftmax(Node &node) {
  Value input = node.input(0);
  return node.yield(node.make<LogSoftmaxOp>(input, rankOf(input) - 1));
}

static LogicalResult buildL2Normalization(Node &node) {
  Value input = node.input(0), norm = getNorm(node, input, rankOf(input) - 1);
  return node.yieldFused(
      NN_OPTION(node.options<L2NormOptions>(), fused_activation_function),
      [&](Activation activation) {
        return node.make<DivOp>(input, norm, activation);
      });
}

static LogicalResult buildResponseNormalization(Node &node) {
  auto options = node.options<LocalResponseNormalizationOptions>();
  Value input = node.input(0);
  if (failed(node.checkRank(input, "the input", 4)) ||
      failed(node.checkAtLeast(NN_OPTION(options, radius), "the radius", 0)))
    return failure();
  input = node.fixAxis(0, 3);
  if (!input)
    return failure();
  return node.yield(normalizeResponse(node, input, 3,
                                      NN_OPTION(options, radius),
                                      node.scalar(NN_OPTION(options, bias)),
                                      node.scalar(NN_OPTION(options, alpha)),
                                      node.scalar(NN_OPTION(options, beta))));
}

ArrayRef<OpEntry> getReductionOps() {
  static const OpEntry ops[] = {
      {"ARG_MAX", {2}, buildArgExtreme<Reduction::Max>},
      {"ARG_MIN", {2}, buildArgExtreme<Reduction::Min>},
      {"CUMSUM", {2}, buildCumSum},
      {"L2_NORMALIZATION", {1}, buildL2Normalization},
      {"LOCAL_RESPONSE_NORMALIZATION", {1}, buildResponseNormalization},
      {"LOG_SOFTMAX", {1}, buildLogSoftmax},
      {"MEAN", {2}, buildReduce<Reduction::Mean>},
      {"REDUCE_ALL", {2}, buildReduce<Reduction::Min>},
      {"REDUCE_ANY", {2}, buildReduce<Reduction::Max>},
      {"REDUCE_MAX", {2}, buildReduce<Reduction::Max>},
      {"REDUCE_MIN", {2}, buildReduce<Reduction::Min>},
      {"REDUCE_PROD", {2}, buildReduce<Reduction::Product>},
      {"SOFTMAX", {1}, buildSoftmax},
      {"SUM", {2}, buildReduce<Reduction::Sum>},
      {"TOPK_V2", {2, 2, 2}, buildTopK},
  };
  return ops;
}

} // namespace nn::tflite
