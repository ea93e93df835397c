// Matrix products.

#include "Bias.h"
#include "Import/NNAPI/OpTable.h"
#include "nn/Builders/Quantization.h"
#include "nn/Builders/Reductions.h"

#include <cfloat>

using namespace mlir;

namespace nn::nnapi {

// An integer one counts in steps of the input's scale times the weights'.
Value getBias(Node &node, Dim channels) {
  const Operand &input = node.describeInput(0),
                &weights = node.describeInput(1);
  if (!node.expectShape(2, "the bias", {channels}) || !input.isQuantized())
    return node.input(2);
  auto scales = llvm::to_vector_of<double>(weights.channelScales);
  if (scales.empty())
    scales.push_back(weights.scale);
  for (double &scale : scales)
    scale = std::clamp<double>(scale * input.scale, FLT_MIN, FLT_MAX);
  return scaleIntegers(node, node.input(2), scales, 0);
}

static LogicalResult buildFullyConnected(Node &node) {
  Dims shape = node.getShape(0), weights = node.getShape(1);
  node.require(shape.size() >= 2, "the input must have rank 2 or more");
  Dim rows = shape.back() == weights[1]
                 ? shape.dropBack().product()
                 : node.divide(shape.product(), weights[1], "the input's size");
  Value x = node.input(0).reshape({rows, weights[1]}), matrix = node.input(1);
  Value bias = getBias(node, weights[0]);
  return node.yield(node.make<MatMulOp>(x, matrix, bias, /*transposeRhs=*/true,
                                        node.getActivation(3)));
}

static LogicalResult buildBatchMatMul(Node &node) {
  Dims first = node.getShape(0), second = node.getShape(1);
  int64_t rank = std::ssize(first);
  if (!node.require(rank >= 2 && std::ssize(second) == rank,
                    "the inputs must have one rank, of 2 or more"))
    return failure();
  bool turnsLhs = node.getFlag(2), turnsRhs = node.getFlag(3);
  second = first.dropBack(2).join(second.takeBack(2));
  second[rank - 2 + turnsRhs] = first[rank - 1 - turnsLhs];
  node.expectShape(1, "the second input", second);
  Shape turn = moveAxis(rank, rank - 1, rank - 2);
  Expr lhs = node.input(0), rhs = node.input(1);
  if (turnsLhs)
    lhs = lhs.transpose(turn);
  if (node.describeInput(0).type != ANEURALNETWORKS_TENSOR_INT32)
    return node.yield(
        node.make<MatMulOp>(lhs, rhs, Value(), turnsRhs, Activation::None));
  return node.yield(
      multiplyBySumming(node, lhs, turnsRhs ? rhs.transpose(turn) : rhs));
}

ArrayRef<OpEntry> getMatrixOps() {
  static const OpEntry ops[] = {
      {ANEURALNETWORKS_BATCH_MATMUL, buildBatchMatMul},
      {ANEURALNETWORKS_FULLY_CONNECTED, buildFullyConnected},
  };
  return ops;
}

} // namespace nn::nnapi
