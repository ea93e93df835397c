#include "Node.h"

#include "SubgraphImporter.h"

#include "Import/TFLite/Reader/StoredTypes.h"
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
    : NodeBuilder(builder,
                  tflite::getOpName(importer.getModel().file.getCode(op)),
                  storedValues),
      importer(importer), file(importer.getModel().file),
      graph(importer.getGraph()), op(op), storedValues(storedValues) {
  ReadTracker &tracker = getReadTracker();
  for (auto [index, value] : llvm::enumerate(inputs)) {
    if (!value)
      continue;
    tracker.expectInput(index, "input " + Twine(index));
    value = loadStored(*this, value, getStoredInput(index));
  }
  SmallVector<StringRef> names = listSetOptions(op);
  if (!file.getCustomOptions(op).empty())
    names.push_back(kCustomOptions);
  for (StringRef name : names)
    tracker.expectAttribute(name, "the option " + name);
}

Value Node::getStoredValue(size_t index) const {
  if (index >= storedValues.size())
    return {};
  getReadTracker().markInput(index);
  return storedValues[index];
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
  if (succeeded(values) && mlir::failed(checkLength(*values, role, count)))
    return failure();
  return values;
}

FailureOr<int64_t> Node::getAxis(size_t index, int64_t rank) {
  FailureOr<Shape> axis = getInts(index, "the axis", 1);
  if (mlir::failed(axis))
    return failure();
  return resolveAxis(axis->front(), rank);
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
