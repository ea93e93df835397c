// The products of dynamically quantised models. Their factors are centred to
// int16, which makes padding plain zeros, and constant weights stay int8.

#include "Import/ONNX/Ops/Utils/Layers.h"
#include "Import/ONNX/Ops/Utils/Quantized.h"

#include "Import/ONNX/OpTable.h"
#include "Import/ONNX/Ops/Utils/MatMul.h"
#include "nn/Dialect/Utils/Constants.h"

using namespace mlir;

namespace nn::onnx {

static LogicalResult checkBytes(Node &node, Value stored) {
  if (node.hasFailed())
    return failure();
  if (elementTypeOf(stored).isInteger(8))
    return success();
  return node.error() << "multiplies int8 or uint8, not "
                      << getTypeName(getDataType(elementTypeOf(stored)));
}

/// A list of zero points runs along the axis that has `axesAfter` after it.
static Expr centre(Expr stored, Value zeroPoint, int64_t axesAfter) {
  Expr wide = stored.as(stored.getBuilder().getI16Type());
  if (!zeroPoint || isZeroConstant(zeroPoint))
    return wide;
  Dims shape = dimsOf(zeroPoint);
  if (shape.size() == 1)
    shape = shape[0] == 1 ? Dims() : shape.join(Dims(axesAfter, 1));
  return wide - wide.with(zeroPoint).reshape(shape).as(
                    stored.getBuilder().getI16Type());
}

/// int8 if they are constant and fit, and else int16.
static Expr centreWeights(Expr stored, Value zeroPoint, int64_t axesAfter) {
  if (elementTypeOf(stored).isSignlessInteger(8) &&
      getConstantElements(stored) && (!zeroPoint || isZeroConstant(zeroPoint)))
    return stored;
  Expr centred = centre(stored, zeroPoint, axesAfter);
  auto known = centred ? readConstant(centred) : std::nullopt;
  bool fits = known && llvm::all_of(*known, [](double value) {
                return llvm::isInt<8>(value);
              });
  return fits ? centred.as(stored.getBuilder().getI8Type()) : centred;
}

/// A list of one becomes a scalar, so that it adds no axis to a product.
static Expr perColumn(Expr list) {
  return list && dimsOf(list).product() == 1 ? list.reshape({}) : list;
}

IntegerWeights::IntegerWeights(Node &node, Value stored, Value zeroPoint) {
  if (failed(checkBytes(node, stored)))
    return;
  Expr weights(node, stored);
  values = centreWeights(weights, zeroPoint, 0);
  if (!values || elementTypeOf(values).isInteger(8) ||
      !getConstantElements(stored) || rankOf(stored) != 2)
    return;
  // They are centred on their type's middle instead, where they fit in int8,
  // and the rows' sums make up for the difference.
  Expr middle(
      node, node.integers(node.getI32Type(), {},
                          elementTypeOf(stored).isUnsignedInteger() ? 128 : 0));
  values = (weights.toIndex() - middle).as(node.getI8Type());
  shift = zeroPoint ? middle - perColumn({node, zeroPoint}).toIndex() : middle;
}

Expr IntegerWeights::multiply(Expr stored, Value zeroPoint,
                              function_ref<Value(Value, Value)> product) const {
  if (stored.getBuilder().hasFailed())
    return stored.with(Value());
  Expr rows = centre(stored, zeroPoint, 1),
       sums = rows.with(product(rows, values));
  return shift ? sums + rows.toIndex().sum(rankOf(stored) - 1) * shift : sums;
}

static Expr multiplyIntegers(Node &node, Value lhs, Value lhsZero, Value rhs,
                             Value rhsZero) {
  if (failed(checkBytes(node, lhs)))
    return {node, {}};
  return IntegerWeights(node, rhs, rhsZero)
      .multiply({node, lhs}, lhsZero, [&](Value rows, Value columns) {
        return multiplyMatrices(node, rows, columns, /*widens=*/true);
      });
}

static LogicalResult buildMatMulInteger(Node &node) {
  return node.yield(Value(multiplyIntegers(node, node.input(0), node.input(2),
                                           node.input(1), node.input(3))));
}

static LogicalResult buildConvInteger(Node &node) {
  Expr input(node, node.input(0)), filter(node, node.input(1));
  if (failed(checkBytes(node, input)) || failed(checkBytes(node, filter)) ||
      failed(node.checkMinRank(filter, "the filter", 3)))
    return failure();
  Value zeroPoint = node.input(2) ? node.reshape(node.input(2), {}) : Value();
  Value weights = centreWeights(filter, node.input(3), rankOf(filter) - 1);
  return node.yield(convolve(node, centre(input, zeroPoint, 0), weights, {}));
}

Expr multiplyEncoded(Node &node, Value lhs, const Encoding &rows, Value rhs,
                     const Encoding &columns) {
  Expr sums =
      multiplyIntegers(node, lhs, rows.zeroPoint, rhs, columns.zeroPoint);
  return sums.toReal() *
         (perColumn({node, rows.scale}) * perColumn({node, columns.scale}));
}

static LogicalResult yieldRealProduct(Node &node, Value lhs,
                                      const Encoding &rows,
                                      const Encoding &columns, Value bias) {
  Expr result = multiplyEncoded(node, lhs, rows, node.input(1), columns);
  return node.yield(Value(bias ? result + bias : result));
}

static LogicalResult buildMatMulIntegerToFloat(Node &node) {
  return yieldRealProduct(node, node.input(0), {node.input(2), node.input(4)},
                          {node.input(3), node.input(5)}, node.input(6));
}

static LogicalResult buildDynamicQuantizeMatMul(Node &node) {
  auto [stored, encoding] = encodeDynamically({node, node.input(0)});
  return yieldRealProduct(node, stored, encoding, Encoding::read(node, 2),
                          node.input(4));
}

ArrayRef<OpEntry> getIntegerProductOps() {
  static const OpEntry ops[] = {
      {"ConvInteger", {2, 4}, buildConvInteger},
      {"MatMulInteger", {2, 4}, buildMatMulInteger},
      {"DynamicQuantizeMatMul",
       {3, 5},
       buildDynamicQuantizeMatMul,
       Floats::Wide,
       "",
       kMicrosoft},
      {"MatMulIntegerToFloat",
       {4, 7},
       buildMatMulIntegerToFloat,
       Floats::Wide,
       "",
       kMicrosoft},
  };
  return ops;
}

} // namespace nn::onnx
