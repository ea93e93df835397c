#include "SubgraphImporter.h"

#include "nn/Dialect/Quantization.h"

using namespace mlir;

namespace nn::tflite {

FailureOr<SmallVector<Value>>
SubgraphImporter::import(ArrayRef<Value> arguments) {
  Location unknown = builder.getUnknownLoc();
  bool isValid = !llvm::is_contained(arguments, Value());
  Shape inputs = toList(graph.inputs());
  for (auto [tensor, argument] : llvm::zip_equal(inputs, arguments)) {
    if (!values.try_emplace(tensor, argument).second)
      return tensors.emitError(tensor, unknown) << "is an input twice";
    storedShapesHold &=
        !argument || toList(tensors.get(tensor).shape()) == shapeOf(argument);
  }

  for (int64_t position = 0; position < sizeOf(graph.operators()); ++position) {
    const Operator &op = *graph.operators()->Get(position);
    Location location = getLocation(op, position);
    if (failed(importNode(op, location))) {
      standInForResults(op, location);
      isValid = false;
    }
  }

  SmallVector<Value> outputs;
  for (int64_t tensor : toList(graph.outputs())) {
    FailureOr<Value> output = getValue(tensor, unknown);
    isValid &= succeeded(output);
    outputs.push_back(output.value_or(Value()));
  }
  if (!isValid)
    return failure();
  return outputs;
}

/// An operator has no name of its own, so it goes by that of its first result.
Location SubgraphImporter::getLocation(const Operator &op, int64_t position) {
  return NameLoc::get(builder.getStringAttr(
      sizeOf(op.outputs()) > 0 ? tensors.getName(op.outputs()->Get(0))
                               : "operator_" + std::to_string(position)));
}

static LogicalResult checkArity(const Operator &op, const OpEntry &entry,
                                Location location) {
  auto [required, most, results] = entry.arity;
  Shape inputs = toList(op.inputs());
  int64_t count = std::ssize(inputs);
  if (count < required || count > most)
    return emitError(location)
           << entry.name << ": the number of inputs is " << count
           << ", but must be " << (count < required ? "at least " : "at most ")
           << (count < required ? required : most);
  int64_t firstOmitted = llvm::find(inputs, kOmitted) - inputs.begin();
  if (firstOmitted < (most == Arity::kAny ? count : required))
    return emitError(location) << entry.name << ": input " << firstOmitted
                               << " is left out, but is not optional";
  if (results != Arity::kAny && sizeOf(op.outputs()) != results)
    return emitError(location)
           << entry.name << ": the number of results is "
           << sizeOf(op.outputs()) << ", but must be " << results;
  return success();
}

LogicalResult SubgraphImporter::checkTypes(const Operator &op,
                                           Location location) {
  Shape used = toList(op.inputs());
  llvm::erase(used, kOmitted);
  used.append(toList(op.outputs()));
  return success(llvm::all_of(used, [&](int64_t tensor) {
    return succeeded(tensors.getType(tensor, location));
  }));
}

LogicalResult SubgraphImporter::importNode(const Operator &op,
                                           Location location) {
  const OpEntry *entry = findOp(file.getCode(op), location);
  if (!entry || failed(checkArity(op, *entry, location)) ||
      failed(checkTypes(op, location)))
    return failure();

  GraphBuilder nodeBuilder(location, builder);
  SmallVector<Value> inputs;
  for (int64_t tensor : toList(op.inputs())) {
    FailureOr<Value> input =
        tensor == kOmitted ? Value() : getValue(tensor, location);
    if (failed(input))
      return failure();
    bool isHalf = *input && elementTypeOf(*input).isF16();
    inputs.push_back(isHalf ? nodeBuilder.convert(*input, builder.getF32Type())
                            : dequantize(nodeBuilder, *input));
  }
  Node node(nodeBuilder, file, graph, op, inputs);
  if (node.hasFailed() || failed(entry->build(node)))
    return failure();
  return defineResults(op, node);
}

/// Builders compute with real numbers, or else with the stored integers.
static Value quantizeIfStoredSo(Node &node, Value value, Type stored) {
  if (stored.isF16() && elementTypeOf(value).isF32())
    return node.convert(value, stored);
  std::optional<Quantization> type = Quantization::of(stored);
  if (type && elementTypeOf(value).isF32())
    return quantize(node, value, stored);
  if (type && elementTypeOf(value) == type->storage)
    return node.makeAs<StorageCastOp>(stored, value);
  return value;
}

LogicalResult SubgraphImporter::defineResults(const Operator &op, Node &node) {
  Location location = node.getLoc();
  Shape results = toList(op.outputs());
  for (auto [tensor, computed] : llvm::zip_equal(results, node.getResults())) {
    RankedTensorType stored = *tensors.getType(tensor, location);
    Value value = quantizeIfStoredSo(node, computed, stored.getElementType());
    if (!value)
      return failure();
    Type element = elementTypeOf(value);
    if (element != stored.getElementType())
      return tensors.emitError(tensor, location)
             << "is stored as " << stored.getElementType()
             << ", but computed as " << element;
    if (!file.getData(tensors.get(tensor)).empty() ||
        !values.try_emplace(tensor, value).second)
      return tensors.emitError(tensor, location)
             << "is written, but already has a value";
    storedShapesHold &= stored == value.getType();
  }
  return success();
}

/// Lets the nodes after a bad one be checked too. Where a stored type may be
/// wrong they are passed over instead, so that they draw no false errors.
void SubgraphImporter::standInForResults(const Operator &op,
                                         Location location) {
  for (int64_t tensor : toList(op.outputs())) {
    const Tensor &stored = tensors.get(tensor);
    Shape shape = toList(stored.shape());
    Value standIn;
    if (storedShapesHold && stored.type() == TensorType::FLOAT32 &&
        !shape.empty() && isWithinLimits(shape) &&
        !llvm::is_contained(toList(stored.shape_signature()), -1)) {
      Type type = RankedTensorType::get(shape, builder.getF32Type());
      standIn = UnrealizedConversionCastOp::create(builder, location, type,
                                                   ValueRange())
                    .getResult(0);
    }
    values.try_emplace(tensor, standIn);
  }
}

FailureOr<Value> SubgraphImporter::getValue(int64_t tensor, Location user) {
  if (auto known = values.find(tensor); known != values.end()) {
    if (!known->second)
      return failure();
    return known->second;
  }
  if (!tensors.isConstant(tensor))
    return tensors.emitError(tensor, user)
           << "is read, but is not an input, a constant or an earlier result";
  FailureOr<ElementsAttr> elements = tensors.getElements(tensor, user);
  if (failed(elements))
    return failure();
  Location location =
      NameLoc::get(builder.getStringAttr(tensors.getName(tensor)));
  return values[tensor] =
             GraphBuilder(location, builder)
                 .constant(*tensors.getType(tensor, user), *elements);
}

} // namespace nn::tflite
