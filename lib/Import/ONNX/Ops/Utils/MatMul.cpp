#include "MatMul.h"

#include "nn/Builders/Expr.h"
#include "nn/Builders/Reductions.h"
#include "nn/Dialect/Utils/QuantizedWeights.h"

using namespace mlir;

namespace nn::onnx {

Value multiplyMatrices(Node &node, Value lhs, Value rhs, bool widens) {
  if (node.hasFailed() ||
      failed(node.checkMinRank(lhs, "the first matrix", 1)) ||
      failed(node.checkMinRank(rhs, "the second matrix", 1)))
    return {};
  if (rankOf(rhs) == 1) {
    Value product = multiplyMatrices(
        node, lhs, reshapeWeights(node, rhs, dimsOf(rhs).join({1})), widens);
    return product ? removeAxis(node, product, rankOf(product) - 1) : product;
  }
  if (rankOf(lhs) == 1)
    return removeAxis(
        node, multiplyMatrices(node, insertAxis(node, lhs, 0), rhs, widens),
        rankOf(rhs) - 2);
  if (!widens && !isFloat(lhs)) {
    Dims shape = dimsOf(rhs);
    shape.end()[-2] = dimsOf(lhs).back();
    return multiplyBySumming(node, lhs,
                             node.withShape(rhs, "the second matrix", shape));
  }
  Type element = widens ? node.getI32Type() : elementTypeOf(lhs);
  return node.makeAs<MatMulOp>(element, lhs, rhs, Value(),
                               /*transposeRhs=*/false, Activation::None);
}

static Expr scaleBy(Expr x, float factor) {
  if (factor == 1 || !x)
    return x;
  if (isFloat(x))
    return x * factor;
  return (x.as(x.getBuilder().getF64Type()) * factor).as(elementTypeOf(x));
}

Value multiplyAndAdd(Node &node, Value lhs, Value rhs, Value addend) {
  if (node.hasFailed() || failed(node.checkRank(rhs, "B", 2)))
    return {};
  bool takesAnyRank = node.getOpset() >= 29, isList = rankOf(lhs) == 1;
  if (failed(takesAnyRank || isList ? node.checkMinRank(lhs, "A", 1)
                                    : node.checkRank(lhs, "A", 2)))
    return {};
  float alpha = node.getFloat("alpha", 1), beta = node.getFloat("beta", 1);
  bool transposesLhs = node.getFlag("transA"),
       transposesRhs = node.getFlag("transB");
  Dim columns = dimsOf(rhs)[!transposesRhs];
  if (beta == 0)
    addend = nullptr;
  if (int64_t rank = rankOf(lhs); isList)
    lhs = insertAxis(node, lhs, 0);
  else if (transposesLhs)
    lhs = node.transpose(lhs, moveAxis(rank, rank - 1, rank - 2));

  Expr product(node, {});
  if (isFloat(rhs)) {
    bool isBias =
        addend && alpha == 1 && beta == 1 &&
        (dimsOf(addend) == Dims{columns} || dimsOf(addend) == Dims{1, columns});
    Value bias =
        isBias ? reshapeWeights(node, std::exchange(addend, {}), {columns})
               : Value();
    product = {node, node.make<MatMulOp>(lhs, rhs, bias, transposesRhs,
                                         Activation::None)};
  } else {
    product = {node, multiplyMatrices(
                         node, lhs,
                         transposesRhs ? node.transpose(rhs, {1, 0}) : rhs)};
  }
  product = scaleBy(product, alpha);
  // Before that opset, ONNX Runtime takes a list as a matrix of one row.
  if (isList && takesAnyRank)
    product = product.reshape({columns});
  if (!addend || !product)
    return product;
  return node.withShape(product + scaleBy({node, addend}, beta),
                        "the sum with C", dimsOf(product));
}

} // namespace nn::onnx
