#include "Node.h"

#include "StoredTypes.h"
#include "SubgraphImporter.h"

#include "nn/Dialect/Utils/Constants.h"
#include "nn/Dialect/Utils/Quantization.h"

using namespace mlir;

namespace nn::tflite {

std::optional<Shape> readIntegers(Value tensor) {
  ElementsAttr elements = getConstantElements(tensor);
  Type element = elementTypeOf(tensor);
  if (!elements || !element.isInteger())
    return std::nullopt;
  ConstantBytes data(elements);
  return llvm::map_to_vector(llvm::seq(elements.size()), [&](int64_t index) {
    return readInteger(data, element, index);
  });
}

Node::Node(const GraphBuilder &builder, SubgraphImporter &importer,
           const Operator &op, ArrayRef<Value> storedValues)
    : GraphBuilder(builder), importer(importer), file(importer.getModel().file),
      graph(importer.getGraph()), op(op), storedValues(storedValues) {
  usage.inputs.resize(storedValues.size());
  for (auto [index, value] : llvm::enumerate(storedValues))
    inputs.push_back(value ? loadStored(*this, value, getStoredInput(index))
                           : value);
}

Value Node::getStoredValue(size_t index) const {
  if (index >= storedValues.size())
    return {};
  usage.inputs.set(index);
  return storedValues[index];
}

LogicalResult Node::checkAllUsed() {
  if (std::optional<std::string> unused = usage.findUnused(op, file))
    return error() << *unused << " is not supported";
  return success();
}

Value Node::rawInput(size_t index) {
  Value stored = getStoredValue(index);
  if (!stored || !Quantization::of(stored))
    return stored && elementTypeOf(stored).isInteger() ? stored : input(index);
  return makeAs<StorageCastOp>(Quantization::of(stored)->storage, stored);
}

RankedTensorType Node::getResultType(size_t index) {
  return *importer.getTensors().getType(op.outputs()->Get(index), getLoc());
}

std::string Node::getName() const { return getOpName(file.getCode(op)); }

LogicalResult Node::update(size_t index, Value value) {
  if (!getStoredInput(index).is_variable())
    return success();
  Value old = storedValues[index];
  Type element = elementTypeOf(old);
  if (elementTypeOf(value) != element)
    value = isQuantized(element) ? quantize(*this, value, element)
                                 : convert(value, element);
  value = reshape(value, dimsOf(old));
  if (!value)
    return failure();
  return importer.setVariable(*this, op.inputs()->Get(index), value);
}

const Tensor &Node::getStoredInput(size_t index) const {
  return *graph.tensors()->Get(op.inputs()->Get(index));
}

const Tensor &Node::getStoredResult(size_t index) const {
  return *graph.tensors()->Get(op.outputs()->Get(index));
}

InFlightDiagnostic Node::error() { return emitError() << getName() << ": "; }

FailureOr<Shape> Node::getInts(size_t index, StringRef role) {
  std::optional<Shape> values = readIntegers(input(index));
  if (!values && elementTypeOf(input(index)).isInteger())
    return error()
           << role
           << " must be known at compile time; an input that it depends on can "
              "be fixed with --input-shape or --input-value";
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
                 << formatList(dimsOf(tensor));
}

LogicalResult Node::checkMinRank(Value tensor, StringRef role, int64_t rank) {
  if (rankOf(tensor) >= rank)
    return success();
  return error() << role << " must have at least rank " << rank
                 << ", but its shape is " << formatList(dimsOf(tensor));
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

FailureOr<std::function<Value(Value)>>
Node::getActivation(ActivationFunctionType function) {
  std::optional<Activation> clamp = getClamp(function);
  if (!clamp && function != ActivationFunctionType::TANH)
    return error() << "fused activation " << static_cast<int>(function)
                   << " is not supported (NONE, RELU, RELU_N1_TO_1, RELU6 and "
                      "TANH are)";
  return std::function([this, clamp](Value value) {
    return clamp ? activate(value, *clamp) : make<TanhOp>(value);
  });
}

LogicalResult Node::yieldFused(ActivationFunctionType function,
                               function_ref<Value(Activation)> build) {
  if (std::optional<Activation> clamp = getClamp(function))
    return yield(build(*clamp));
  auto apply = getActivation(function);
  return mlir::failed(apply) ? failure()
                             : yield((*apply)(build(Activation::None)));
}

LogicalResult Node::yieldActivated(Value value,
                                   ActivationFunctionType function) {
  return yieldFused(function,
                    [&](Activation clamp) { return activate(value, clamp); });
}

} // namespace nn::tflite
