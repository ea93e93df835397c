#include "nn/Dialect/Utils/GraphBuilder.h"

#include "Dialect/IR/Number.h"
#include "Dialect/IR/SizeFolds.h"

#include "mlir/IR/Matchers.h"
#include "nn/Dialect/Utils/Constants.h"

using namespace mlir;
using namespace nn;

static bool isPlainConstant(Value tensor) {
  return getConstantElements(tensor) && !isQuantized(elementTypeOf(tensor));
}

static Value makeSizes(GraphBuilder &b, RankedTensorType type,
                       const Dims &values) {
  if (values.isStatic())
    return b.integers(type.getElementType(), type.getShape(),
                      values.getStatic());
  return SizesOp::create(b, type, values, type.getShape());
}

InFlightDiagnostic GraphBuilder::fail() {
  failed = true;
  return emitError();
}

Value GraphBuilder::finish(Operation *op) {
  // Inference relies on the operand types and attribute lengths that TableGen
  // checks. The other checks need the inferred shape.
  Value result = op->getResult(0);
  SizeRules rules;
  FailureOr<Dims> shape = failure();
  if (succeeded(cast<GraphOp>(op).verifyDefinition()))
    shape = cast<GraphOp>(op).inferShape(rules);
  if (succeeded(shape)) {
    result.setType(getTensorType(*shape, elementTypeOf(result)));
    if (succeeded(op->getName().verifyInvariants(op))) {
      if (std::optional<Dims> values = evaluateSizes(op)) {
        RankedTensorType type = typeOf(result);
        op->erase();
        return makeSizes(*this, type, *values);
      }
      newest = result;
      bool folds = llvm::all_of(op->getOperands(), isPlainConstant) &&
                   !isQuantized(elementTypeOf(result));
      return folds ? folded(result) : shortenSizes(result);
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
  // A value that came from folding has an op that is not the builder's to
  // erase.
  if (value != newest || mlir::failed(tryFold(op, results)) || results.empty())
    return value;
  op->erase();
  newest = nullptr;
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

Value GraphBuilder::iota(Dim count, int64_t axis, int64_t rank) {
  // A longer one is cheaper to compute than to store.
  constexpr int64_t maxStored = 1 << 16;
  Dims shape(rank, 1);
  shape[axis] = count;
  if (count.getStatic() < 0 || count.getStatic() > maxStored)
    return reshape(makeAs<IotaOp>(getI32Type(), count), shape);
  return integers(getI32Type(), shape.getStatic(),
                  llvm::to_vector(llvm::seq(count.getStatic())));
}

Value GraphBuilder::reshape(Value input, const Dims &shape) {
  if (!failed && shape.isKnown() && dimsOf(input) == shape)
    return input;
  return folded(make<ReshapeOp>(input, shape));
}

Value GraphBuilder::broadcast(Value input, const Dims &shape) {
  return folded(make<BroadcastOp>(input, shape));
}

Value GraphBuilder::transpose(Value input, ArrayRef<int64_t> permutation) {
  auto packed = failed ? nullptr : input.getDefiningOp<BlockConstantOp>();
  if (packed && permutation == ArrayRef<int64_t>{1, 0}) {
    packed = cast<BlockConstantOp>(clone(*packed));
    packed.setIsTransposed(!packed.getIsTransposed());
    packed.getResult().setType(
        typeOf(input).clone({shapeOf(input)[1], shapeOf(input)[0]}));
    return packed;
  }
  return folded(make<TransposeOp>(input, permutation));
}

Value GraphBuilder::slice(Value input, const Dims &starts, const Dims &sizes,
                          const Dims &strides) {
  return folded(
      make<SliceOp>(input, starts, sizes,
                    strides.empty() ? Dims(starts.size(), 1) : strides));
}

Value GraphBuilder::concat(ValueRange inputs, int64_t axis) {
  if (failed)
    return {};
  Type element = inputs.empty() ? getF32Type() : elementTypeOf(inputs.front());
  return folded(makeAs<ConcatOp>(element, inputs, axis));
}

Value GraphBuilder::padWithZeros(Value input, const Dims &low,
                                 const Dims &high) {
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
