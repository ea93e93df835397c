#include "Node.h"

#include "OpTable.h"

#include "nn/Dialect/Constants.h"
#include "nn/Dialect/Quantization.h"

using namespace mlir;

namespace nn::tflite {

std::optional<Shape> readIntegers(Value tensor) {
  ElementsAttr elements = getConstantElements(tensor);
  if (!elements || !elementTypeOf(tensor).isSignlessInteger())
    return std::nullopt;
  ConstantBytes data(elements);
  bool isWide = elementTypeOf(tensor).isInteger(64);
  return llvm::map_to_vector(llvm::seq(elements.size()), [&](int64_t index) {
    return isWide ? data.at<int64_t>(index) : data.at<int32_t>(index);
  });
}

Value makeIntegers(GraphBuilder &builder, RankedTensorType type,
                   ArrayRef<int64_t> values) {
  auto elements = llvm::map_to_vector(values, [&](int64_t value) {
    return APInt(type.getElementTypeBitWidth(), value, /*isSigned=*/true);
  });
  return builder.constant(type, DenseElementsAttr::get(type, elements));
}

Value Node::rawInput(size_t index) {
  Value source = getQuantizedSource(input(index));
  if (!source || getStoredInput(index).type() == TensorType::FLOAT32)
    return input(index);
  return makeAs<StorageCastOp>(Quantization::of(source)->storage, source);
}

const Tensor &Node::getStoredInput(size_t index) const {
  return *graph.tensors()->Get(op.inputs()->Get(index));
}

const Tensor &Node::getStoredResult(size_t index) const {
  return *graph.tensors()->Get(op.outputs()->Get(index));
}

const void *Node::getEmptyTable() {
  static const flatbuffers::DetachedBuffer buffer = [] {
    flatbuffers::FlatBufferBuilder builder;
    builder.Finish(CreatePadOptions(builder));
    return builder.Release();
  }();
  return flatbuffers::GetRoot<flatbuffers::Table>(buffer.data());
}

InFlightDiagnostic Node::error() {
  return emitError() << getOpName(file.getCode(op)) << ": ";
}

FailureOr<Shape> Node::getInts(size_t index, StringRef role) {
  std::optional<Shape> values = readIntegers(input(index));
  if (!values)
    return error() << role << " must be an int32 or int64 constant";
  for (int64_t &value : *values)
    value = std::clamp(value, -kMaxDimension - 1, kMaxDimension + 1);
  return *values;
}

FailureOr<Shape> Node::getInts(size_t index, StringRef role, int64_t count) {
  FailureOr<Shape> values = getInts(index, role);
  if (succeeded(values) && std::ssize(*values) != count)
    return error() << role << " " << formatList(*values) << " must have "
                   << count << (count == 1 ? " element" : " elements");
  return values;
}

FailureOr<int64_t> Node::getAxis(size_t index, int64_t rank) {
  FailureOr<Shape> axis = getInts(index, "the axis", 1);
  if (mlir::failed(axis))
    return failure();
  return resolveAxis(axis->front(), rank);
}

FailureOr<int64_t> Node::resolveAxis(int64_t axis, int64_t rank) {
  if (axis < -rank || axis >= rank)
    return error() << "axis " << axis << " is out of range for rank " << rank;
  return axis < 0 ? axis + rank : axis;
}

LogicalResult Node::checkRank(Value tensor, StringRef role, int64_t rank) {
  if (rankOf(tensor) == rank)
    return success();
  return error() << role << " must have rank " << rank << ", but its shape is "
                 << formatList(shapeOf(tensor));
}

LogicalResult Node::checkAtLeast(ArrayRef<int64_t> values, StringRef role,
                                 int64_t least) {
  if (llvm::all_of(values, [&](int64_t value) { return value >= least; }))
    return success();
  return error() << role << " " << formatList(values) << " must be at least "
                 << least;
}

LogicalResult Node::yield(ArrayRef<Value> values) {
  results.assign(values.begin(), values.end());
  return failure(hasFailed());
}

static std::optional<Activation> getClamp(ActivationFunctionType function) {
  switch (function) {
  case ActivationFunctionType::NONE:
    return Activation::None;
  case ActivationFunctionType::RELU:
    return Activation::Relu;
  case ActivationFunctionType::RELU_N1_TO_1:
    return Activation::Relu1;
  case ActivationFunctionType::RELU6:
    return Activation::Relu6;
  default:
    return std::nullopt;
  }
}

LogicalResult Node::yieldFused(ActivationFunctionType function,
                               function_ref<Value(Activation)> build) {
  if (function == ActivationFunctionType::TANH)
    return yield(make<TanhOp>(build(Activation::None)));
  if (std::optional<Activation> clamp = getClamp(function))
    return yield(build(*clamp));
  return error() << "fused activation " << static_cast<int>(function)
                 << " is not supported (NONE, RELU, RELU_N1_TO_1, RELU6 and "
                    "TANH are)";
}

LogicalResult Node::yieldActivated(Value value,
                                   ActivationFunctionType function) {
  return yieldFused(function,
                    [&](Activation clamp) { return activate(value, clamp); });
}

} // namespace nn::tflite
