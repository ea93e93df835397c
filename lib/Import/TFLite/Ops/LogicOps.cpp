// Comparisons, and choices between tensors.

#include "Import/Common/ElementwiseOps.h"
#include "Import/TFLite/OpTable.h"

using namespace mlir;

namespace nn::tflite {

static LogicalResult buildNot(Node &node) {
  Value input = node.input(0);
  return node.yield(
      node.compare(input, Comparison::Equal, node.like(input, 0)));
}

static LogicalResult buildSelectV2(Node &node) {
  return node.yield(node.select(node.input(0), node.input(1), node.input(2)));
}

/// A vector of conditions chooses along the first axis, not the last.
static LogicalResult buildSelect(Node &node) {
  Value condition = node.input(0);
  if (rankOf(condition) == 1 && rankOf(node.input(1)) > 1) {
    Dims shape(rankOf(node.input(1)), 1);
    shape[0] = dimsOf(condition)[0];
    condition = node.reshape(condition, shape);
  }
  return node.yield(node.select(condition, node.input(1), node.input(2)));
}

/// Counts the boundaries that each element is not below.
static LogicalResult buildBucketize(Node &node) {
  const auto *stored = NN_OPTION(node.options<BucketizeOptions>(), boundaries);
  std::vector<float> boundaries;
  if (stored)
    boundaries.assign(stored->begin(), stored->end());
  if (!llvm::is_sorted(boundaries))
    return node.error() << "the boundaries must ascend";
  Value input = node.input(0);
  Type real = elementTypeOf(input).isF64() ? Type(node.getF64Type())
                                           : node.getF32Type();
  Value row =
      node.reshape(node.convert(input, real), {dimsOf(input).product()});
  Value column = node.floats({std::ssize(boundaries), 1}, boundaries);
  Value isBelow =
      node.compare(row, Comparison::Less, node.convert(column, real));
  Value above = node.make<ReduceOp>(node.convert(isBelow, node.getI32Type()),
                                    Reduction::Sum, Shape{0});
  Value buckets = node.make<SubOp>(node.like(above, boundaries.size()), above);
  return node.yield(node.reshape(buckets, dimsOf(input)));
}

ArrayRef<OpEntry> getLogicOps() {
  static const OpEntry ops[] = {
      {"BUCKETIZE", {1}, buildBucketize},
      {"EQUAL", {2}, buildComparison<Comparison::Equal>},
      {"GREATER", {2}, buildComparison<Comparison::Greater>},
      {"GREATER_EQUAL", {2}, buildComparison<Comparison::GreaterEqual>},
      {"LESS", {2}, buildComparison<Comparison::Less>},
      {"LESS_EQUAL", {2}, buildComparison<Comparison::LessEqual>},
      {"LOGICAL_NOT", {1}, buildNot},
      {"NOT_EQUAL", {2}, buildComparison<Comparison::NotEqual>},
      {"SELECT", {3}, buildSelect},
      {"SELECT_V2", {3}, buildSelectV2},
  };
  return ops;
}

} // namespace nn::tflite
