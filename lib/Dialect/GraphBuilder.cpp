#include "nn/Dialect/GraphBuilder.h"

#include "mlir/IR/Matchers.h"
#include "nn/Dialect/Constants.h"

using namespace mlir;
using namespace nn;

Value GraphBuilder::finish(Operation *op) {
  // Inference relies on the operand types and attribute lengths that TableGen
  // checks. The other checks need the inferred shape.
  Value result = op->getResult(0);
  FailureOr<Shape> shape = failure();
  if (succeeded(cast<GraphOp>(op).verifyDefinition()))
    shape = cast<GraphOp>(op).inferShape();
  if (succeeded(shape)) {
    result.setType(typeOf(result).clone(*shape));
    if (succeeded(op->getName().verifyInvariants(op)))
      return result;
  }
  op->erase();
  failed = true;
  return {};
}

Value GraphBuilder::folded(Value value) {
  if (!value)
    return {};
  Operation *op = value.getDefiningOp();
  SmallVector<Value> results;
  if (mlir::failed(tryFold(op, results)) || results.empty())
    return value;
  op->erase();
  return results.front();
}

Value GraphBuilder::constant(RankedTensorType type, ElementsAttr data) {
  return failed ? Value() : ConstantOp::create(*this, type, data);
}

Value GraphBuilder::constant(RankedTensorType type, ArrayRef<char> bytes) {
  if (!isWithinLimits(type.getShape()) || !type.hasStaticShape() ||
      getByteSize(type) != std::ssize(bytes)) {
    emitError() << "a constant of type " << type << " cannot hold "
                << bytes.size() << " bytes";
    failed = true;
    return {};
  }
  return constant(type, makeElements(type, bytes));
}

Value GraphBuilder::floats(ArrayRef<int64_t> shape, ArrayRef<float> values) {
  return constant(RankedTensorType::get(shape, getF32Type()),
                  ArrayRef(reinterpret_cast<const char *>(values.data()),
                           values.size() * sizeof(float)));
}

Value GraphBuilder::reshape(Value input, ArrayRef<int64_t> shape) {
  return folded(make<ReshapeOp>(input, shape));
}

Value GraphBuilder::broadcast(Value input, ArrayRef<int64_t> shape) {
  return folded(make<BroadcastOp>(input, shape));
}

Value GraphBuilder::transpose(Value input, ArrayRef<int64_t> permutation) {
  return folded(make<TransposeOp>(input, permutation));
}

Value GraphBuilder::slice(Value input, ArrayRef<int64_t> starts,
                          ArrayRef<int64_t> sizes, ArrayRef<int64_t> strides) {
  Shape ones(starts.size(), 1);
  return folded(make<SliceOp>(input, starts, sizes,
                              strides.empty() ? ArrayRef(ones) : strides));
}

Value GraphBuilder::concat(ValueRange inputs, int64_t axis) {
  if (failed)
    return {};
  Type element = inputs.empty() ? getF32Type() : elementTypeOf(inputs.front());
  return folded(makeAs<ConcatOp>(element, inputs, axis));
}

Value GraphBuilder::padWithZeros(Value input, ArrayRef<int64_t> low,
                                 ArrayRef<int64_t> high) {
  return folded(make<PadOp>(input, Value(), PadMode::Constant, low, high));
}

Value GraphBuilder::clamp(Value input, float min, float max) {
  return make<ClampOp>(input, APFloat(min), APFloat(max));
}

Value GraphBuilder::activate(Value input, Activation activation) {
  if (activation == Activation::None)
    return input;
  auto [min, max] = getBounds(activation);
  return clamp(input, min, max);
}
