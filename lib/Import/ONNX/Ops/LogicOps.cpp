// Comparisons, and ops on booleans and bits.

#include "Import/Common/ElementwiseOps.h"
#include "Import/ONNX/OpTable.h"
#include "Import/ONNX/Ops/Utils/Expression.h"

using namespace mlir;

namespace nn::onnx {

static Expr invert(Node &node, Expr x) {
  return x.apply<XorOp>(node.integers(elementTypeOf(x), {}, -1));
}

static LogicalResult buildBitShift(Node &node) {
  if (failed(node.require("direction")))
    return failure();
  return node.getChoice("direction", {"LEFT", "RIGHT"}) == "LEFT"
             ? buildBinary<ShiftLeftOp>(node)
             : buildBinary<ShiftRightOp>(node);
}

static Expr isNaN(Node &, Expr x) { return x.is(Comparison::NotEqual, x); }

static Expr isInfinite(Node &node, Expr x) {
  // Nothing equals NaN.
  float high = node.getFlag("detect_positive", true) ? INFINITY : NAN;
  float low = node.getFlag("detect_negative", true) ? -INFINITY : NAN;
  return x.is(Comparison::Equal, high)
      .apply<OrOp>(x.is(Comparison::Equal, low));
}

static LogicalResult buildWhere(Node &node) {
  return node.yield(node.select(node.input(0), node.input(1), node.input(2)));
}

ArrayRef<OpEntry> getLogicOps() {
  using enum Comparison;
  static const OpEntry ops[] = {
      {"And", {2}, buildBinary<AndOp>},
      {"BitShift", {2}, buildBitShift},
      {"BitwiseAnd", {2}, buildBinary<AndOp>},
      {"BitwiseNot", {1}, buildExpression<invert>},
      {"BitwiseOr", {2}, buildBinary<OrOp>},
      {"BitwiseXor", {2}, buildBinary<XorOp>},
      {"Equal", {2}, buildComparison<Equal>},
      {"Greater", {2}, buildComparison<Greater>},
      {"GreaterOrEqual", {2}, buildComparison<GreaterEqual>},
      {"IsInf", {1}, buildExpression<isInfinite>},
      {"IsNaN", {1}, buildExpression<isNaN>},
      {"Less", {2}, buildComparison<Less>},
      {"LessOrEqual", {2}, buildComparison<LessEqual>},
      {"Not", {1}, buildExpression<invert>},
      {"Or", {2}, buildBinary<OrOp>},
      {"Where", {3}, buildWhere, Floats::Stored},
      {"Xor", {2}, buildBinary<XorOp>},
  };
  return ops;
}

} // namespace nn::onnx
