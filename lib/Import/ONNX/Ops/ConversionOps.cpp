// Changes of type, and ops that change nothing.

#include "Import/ONNX/OpTable.h"
#include "nn/Builders/Numeric.h"

using namespace mlir;

namespace nn::onnx {

Value roundTo(GraphBuilder &b, Value input, DataType type) {
  return type == DataType::BFloat16
             ? roundToBFloat16(b, input)
             : b.convert(input, getElementType(type, b.getContext()));
}

static LogicalResult castTo(Node &node, DataType type) {
  // These are for 8-bit floats, which are refused.
  node.ignore({"saturate", "round_mode"});
  if (type == DataType::BFloat16)
    return node.yieldOperands(
        Operand(roundToBFloat16(node, node.input(0)), type));
  Type element = getElementType(type, node.getContext());
  if (!element || isHeldWider(type))
    return node.refuse() << "cannot cast to " << getTypeName(type);
  return node.yield(node.convert(node.input(0), element));
}

static LogicalResult buildCast(Node &node) {
  if (failed(node.require("to")))
    return failure();
  return castTo(node, static_cast<DataType>(node.getInt("to")));
}

static LogicalResult buildCastLike(Node &node) {
  return castTo(node, node.getStoredType(1));
}

static LogicalResult buildBitCast(Node &node) {
  Value input = node.input(0);
  DataType from = node.getStoredType(0);
  auto to = static_cast<DataType>(node.getInt("to"));
  Type element = getElementType(to, node.getContext());
  if (!element || isHeldWider(from) || isHeldWider(to) ||
      getElementBytes(element) != getElementBytes(elementTypeOf(input)))
    return node.refuse() << "cannot take the bits of " << getTypeName(from)
                         << " as " << getTypeName(to);
  if (from == DataType::Bool || to == DataType::Bool)
    return node.yield(node.convert(input, element));
  return node.yield(node.makeAs<BitcastOp>(element, input));
}

static LogicalResult buildIdentity(Node &node) {
  return node.yieldOperands(node.getOperands());
}

static LogicalResult buildDropout(Node &node) {
  Value input = node.input(0);
  // Inference drops nothing.
  node.ignore({"ratio", "seed"});
  node.ignoreInput(1);
  if (Value isTraining = node.input(2)) {
    Value ratio = node.input(1) ? node.input(1) : node.scalar(0.5);
    Value drops =
        node.make<AndOp>(isTraining, node.convert(ratio, node.getI1Type()));
    node.check(node.compare(drops, Comparison::Equal, node.like(drops, 0)),
               "Dropout is in training mode; export the model for inference");
  }
  Type flag = node.getOpset() < 10 ? elementTypeOf(input) : node.getI1Type();
  return node.yield(
      {input, node.broadcast(node.integers(flag, {}, 1), dimsOf(input))});
}

ArrayRef<OpEntry> getConversionOps() {
  static const OpEntry ops[] = {
      {"BitCast", {1}, buildBitCast, Floats::Stored},
      {"Cast",
       {1},
       buildCast,
       Floats::Stored,
       "A float that an integer cannot hold saturates, and NaN becomes 0"},
      {"CastLike", {2}, buildCastLike, Floats::Stored},
      {"Dropout",
       {1, 3, 2},
       buildDropout,
       Floats::Stored,
       "For inference only"},
      {"Identity", {1}, buildIdentity, Floats::Stored, "", "", true},
  };
  return ops;
}

} // namespace nn::onnx
