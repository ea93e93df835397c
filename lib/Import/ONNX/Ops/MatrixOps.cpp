#include "Import/ONNX/OpTable.h"
#include "Import/ONNX/Ops/Utils/Indices.h"
#include "Import/ONNX/Ops/Utils/MatMul.h"
#include "Import/ONNX/Ops/Utils/RunTimeAxes.h"
#include "nn/Builders/ControlFlow.h"
#include "nn/Builders/Expr.h"
#include "nn/Builders/Indexing.h"
#include "nn/Builders/Reductions.h"

using namespace mlir;

namespace nn::onnx {

static LogicalResult buildMatMul(Node &node) {
  return node.yield(multiplyMatrices(node, node.input(0), node.input(1)));
}

static LogicalResult buildGemm(Node &node) {
  return node.yield(
      multiplyAndAdd(node, node.input(0), node.input(1), node.input(2)));
}

/// One row at a time, so that no group's weights are copied or used in vain.
static LogicalResult buildGroupedMatMul(Node &node) {
  Value rows = node.input(0), weights = node.input(1);
  if (failed(node.checkRank(rows, "the input", 2)) ||
      failed(node.checkRank(weights, "the weights", 3)) ||
      failed(node.checkRank(node.input(2), "group_indices", 2)))
    return failure();
  bool isTransposed = node.getFlag("transB");
  Dim groups = dimsOf(weights)[0], width = dimsOf(weights)[2 - isTransposed];
  Dim count = dimsOf(rows)[0], choices = dimsOf(node.input(2))[1];
  Expr indices(
      node, node.withShape(node.input(2), "group_indices", {count, choices}));
  node.checkRange(indices, 0, groups - 1, "a group's index");
  Value list = indices.reshape({count * choices});
  if (isTransposed)
    weights = node.transpose(weights, {0, 2, 1});
  if (node.hasFailed())
    return failure();
  FailureOr<Values> products = buildCountedLoop(
      node, count * choices, {},
      [&](GraphBuilder &b, Dim iteration, ValueRange) -> FailureOr<Iteration> {
        auto pick = [&](Value all, Dim index) {
          return Expr(b, pickFromAxis(b, all, 0, index));
        };
        Dim group = bindSize(b, pick(list, iteration));
        Expr row = pick(rows, floorDiv(iteration, choices)).expand(1);
        return Iteration{{}, {}, {(row * pick(weights, group)).sum(0)}};
      });
  if (failed(products))
    return failure();
  Expr result = Expr(node, products->front()).reshape({count, choices, width});
  if (node.input(3))
    result =
        result +
        take(node, node.withShape(node.input(3), "the bias", {groups, width}),
             indices, 0);
  return node.yield(Value(result));
}

/// One column of Gaussian elimination, with the greatest pivot. It carries the
/// matrices, [batch, size, size], and the product of their pivots so far.
static Values eliminate(GraphBuilder &b, Dim size, Dim column, Expr matrices,
                        Expr product) {
  Expr rows(b, b.iota(size, 1, 3));
  Expr candidates =
      matrices.slice(2, column, 1).apply<AbsOp>().where(rows >= column, -1);
  Expr best(b, findExtreme(b, candidates, Reduction::Max, 1));
  Expr swapped = best.where(rows.equals(column),
                            rows.with(column).where(rows.equals(best), rows));
  matrices = {b, b.make<GatherOp>(matrices, swapped, 1)};
  Expr row = matrices.slice(1, column, 1), pivot = row.slice(2, column, 1);
  Expr factors = matrices.slice(2, column, 1) /
                 pivot.with(1).where(pivot.equals(0), pivot);
  return {matrices - factors.where(rows > column, 0) * row,
          product * pivot.where(best.equals(column), -pivot)};
}

static LogicalResult buildDet(Node &node) {
  Value input = node.input(0);
  if (failed(node.checkMinRank(input, "the input", 2)))
    return failure();
  Dims batch = dimsOf(input).dropBack(2);
  Dim size = dimsOf(input).back(), count = batch.product();
  input =
      node.reshape(node.withShape(input, "the input", batch.join({size, size})),
                   {count, size, size});
  Value ones = fillLike(node, input, {count, 1, 1}, 1);
  if (node.hasFailed())
    return failure();
  FailureOr<Values> last = buildCountedLoop(
      node, size, {input, ones},
      [&](GraphBuilder &b, Dim column,
          ValueRange carried) -> FailureOr<Iteration> {
        Values next =
            eliminate(b, size, column, {b, carried[0]}, {b, carried[1]});
        return b.hasFailed() ? FailureOr<Iteration>() : Iteration{{}, next};
      });
  return failed(last) ? failure() : node.yield(node.reshape((*last)[1], batch));
}

ArrayRef<OpEntry> getMatrixOps() {
  constexpr StringLiteral kSlow =
      "Types other than float16 and float32 have no tuned kernel";
  static const OpEntry ops[] = {
      {"Det", {1}, buildDet},
      {"Gemm", {2, 3}, buildGemm, Floats::Wide, kSlow},
      {"GroupedMatMul",
       {3, 4},
       buildGroupedMatMul,
       Floats::Wide,
       "No tuned kernel"},
      {"MatMul", {2}, buildMatMul, Floats::Wide, kSlow},
  };
  return ops;
}

} // namespace nn::onnx
