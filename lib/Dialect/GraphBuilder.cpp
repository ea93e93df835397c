#include "nn/Dialect/GraphBuilder.h"

#include "Number.h"

#include "mlir/IR/Matchers.h"
#include "nn/Dialect/Constants.h"

using namespace mlir;
using namespace nn;

static bool isPlainConstant(Value tensor) {
  return getConstantElements(tensor) && !isQuantized(elementTypeOf(tensor));
}

Value GraphBuilder::finish(Operation *op) {
  // Inference relies on the operand types and attribute lengths that TableGen
  // checks. The other checks need the inferred shape.
  Value result = op->getResult(0);
  FailureOr<Shape> shape = failure();
  if (succeeded(cast<GraphOp>(op).verifyDefinition()))
    shape = cast<GraphOp>(op).inferShape();
  if (succeeded(shape)) {
    result.setType(typeOf(result).clone(*shape));
    if (succeeded(op->getName().verifyInvariants(op))) {
      bool folds = llvm::all_of(op->getOperands(), isPlainConstant) &&
                   !isQuantized(elementTypeOf(result));
      return folds ? folded(result) : result;
    }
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

Value GraphBuilder::integers(Type element, ArrayRef<int64_t> shape,
                             ArrayRef<int64_t> values) {
  auto type = RankedTensorType::get(shape, element);
  return constant(
      type, makeNumbers(type, [&](int64_t index) {
        return Number(getI64Type(), APInt(64, values[index])).convert(element);
      }));
}

Value GraphBuilder::like(Value other, double value) {
  if (failed)
    return {};
  Type element = getExpressedType(elementTypeOf(other));
  auto type = RankedTensorType::get({}, element);
  return constant(type, makeNumbers(type, [&](int64_t) {
                    return Number(getF64Type(), value).convert(element);
                  }));
}

Value GraphBuilder::iota(int64_t count, int64_t axis, int64_t rank) {
  // A damaged file must not make the compiler fill the memory.
  constexpr int64_t maxCount = 1 << 26;
  if (!failed && count > maxCount) {
    emitError() << "cannot number " << count << " elements; the limit is "
                << maxCount;
    failed = true;
  }
  if (failed)
    return {};
  Shape shape(rank, 1);
  shape[axis] = count;
  return integers(getI32Type(), shape, llvm::to_vector(llvm::seq(count)));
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

Value GraphBuilder::convert(Value input, Type element) {
  if (!failed && elementTypeOf(input) == element)
    return input;
  return makeAs<CastOp>(element, input);
}

Value GraphBuilder::compare(Value lhs, Comparison comparison, Value rhs) {
  return makeAs<CompareOp>(getI1Type(), lhs, rhs, comparison);
}

Value GraphBuilder::select(Value condition, Value lhs, Value rhs) {
  if (failed)
    return {};
  return makeAs<SelectOp>(elementTypeOf(lhs), condition, lhs, rhs);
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
