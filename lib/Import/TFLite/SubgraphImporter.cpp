#include "SubgraphImporter.h"

#include "Import/TFLite/Reader/StoredTypes.h"
#include "Import/TFLite/Reader/Versions.h"
#include "nn/Dialect/Utils/Quantization.h"
#include "llvm/ADT/ScopeExit.h"

using namespace mlir;

namespace nn::tflite {

/// Subgraphs are inlined, so a small file could otherwise expand without end.
constexpr size_t kMaxCallDepth = 64;
constexpr int64_t kMaxCalledOperators = 1 << 18;

FailureOr<SmallVector<Value>>
SubgraphImporter::import(ArrayRef<Value> arguments) {
  model.callStack.push_back(&graph);
  llvm::scope_exit leave([&] { model.callStack.pop_back(); });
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
      addPlaceholderResults(op, location);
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

std::vector<NodeResult> SubgraphImporter::listResults() {
  std::vector<NodeResult> results;
  for (int64_t position = 0; position < sizeOf(graph.operators()); ++position) {
    const Operator &op = *graph.operators()->Get(position);
    for (int64_t tensor : toList(op.outputs()))
      if (TensorType type = tensors.get(tensor).type();
          type != TensorType::RESOURCE && !isHeldWider(type))
        results.push_back(
            {cast<NameLoc>(getLocation(op, position)).getName().str(),
             std::to_string(tensor), values.lookup(tensor)});
  }
  return results;
}

FailureOr<SmallVector<Value>>
SubgraphImporter::call(Node &node, int64_t subgraph,
                       ArrayRef<Value> arguments) {
  const SubGraph *callee = file.getGraph(subgraph);
  if (!callee)
    return node.error() << "there is no subgraph " << subgraph;
  if (llvm::is_contained(model.callStack, callee))
    return node.error() << "subgraph " << subgraph << " calls itself";
  if (model.calledOperators > kMaxCalledOperators)
    return failure();
  model.calledOperators += sizeOf(callee->operators());
  if (model.callStack.size() > kMaxCallDepth ||
      model.calledOperators > kMaxCalledOperators)
    return node.error() << "subgraphs may nest " << kMaxCallDepth
                        << " deep and expand to " << kMaxCalledOperators
                        << " operators, and these go further";

  Shape inputs = toList(callee->inputs());
  if (inputs.size() != arguments.size())
    return node.error() << "subgraph " << subgraph << " takes " << inputs.size()
                        << " inputs, not " << arguments.size();
  SubgraphImporter inner(model, *callee, node);
  SmallVector<Value> given(arguments);
  for (auto [tensor, argument] : llvm::zip_equal(inputs, given)) {
    FailureOr<RankedTensorType> type =
        inner.tensors.getType(tensor, node.getLoc());
    if (failed(type))
      return failure();
    std::optional<Quantization> stored =
        Quantization::of(type->getElementType());
    if (stored && stored->storage == elementTypeOf(argument))
      argument = node.makeAs<StorageCastOp>(type->getElementType(), argument);
    if (!argument)
      return failure();
    if (type->getElementType() != elementTypeOf(argument))
      return inner.tensors.emitError(tensor, node.getLoc())
             << "of subgraph " << subgraph << " is stored as "
             << type->getElementType() << ", but given as "
             << elementTypeOf(argument);
  }
  return inner.import(given);
}

LogicalResult SubgraphImporter::setVariable(Node &node, int64_t tensor,
                                            Value value) {
  // One that is also an input starts afresh with each call.
  if (auto input = values.find(tensor); input != values.end()) {
    input->second = value;
    return success();
  }
  return model.variables.write(
      node, model.variables.findTensor(graph, tensor, tensors.getName(tensor)),
      value);
}

/// An operator has no name of its own, so it goes by that of its first result.
Location SubgraphImporter::getLocation(const Operator &op, int64_t position) {
  return NameLoc::get(builder.getStringAttr(
      sizeOf(op.outputs()) > 0 ? tensors.getName(op.outputs()->Get(0))
                               : "operator_" + std::to_string(position)));
}

static LogicalResult checkArity(const Operator &op, const OpEntry &entry,
                                Location location) {
  auto refuse = [&] { return emitError(location) << entry.name << ": "; };
  auto isGiven = llvm::map_to_vector(
      toList(op.inputs()), [](int64_t tensor) { return tensor != kOmitted; });
  if (failed(entry.arity.checkInputs(isGiven, refuse)))
    return failure();
  // With any number, the builder compares the count with its options.
  int64_t results = entry.arity.results;
  if (results != Arity::kAny && sizeOf(op.outputs()) != results)
    return refuse() << "the number of results is " << sizeOf(op.outputs())
                    << ", but must be " << results;
  return success();
}

LogicalResult SubgraphImporter::checkTypes(const Operator &op,
                                           const OpEntry &entry,
                                           Location location) {
  Shape used = toList(op.inputs());
  llvm::erase(used, kOmitted);
  used.append(toList(op.outputs()));
  for (int64_t tensor : used) {
    TensorType type = tensors.get(tensor).type();
    if (type == TensorType::STRING)
      return emitError(location)
             << getOpName(file.getCode(op))
             << " on strings is not supported: " << kAboutStrings;
    if (type == TensorType::RESOURCE && entry.takes != Takes::Resources)
      return emitError(location)
             << getOpName(file.getCode(op)) << " on resources is not supported";
    if (failed(tensors.getType(tensor, location)))
      return failure();
  }
  return success();
}

static LogicalResult checkStaticShapes(Node &node, ArrayRef<Value> inputs) {
  for (auto [index, input] : llvm::enumerate(inputs))
    if (input &&
        failed(node.checkStatic(input, "input " + std::to_string(index))))
      return failure();
  return success();
}

LogicalResult SubgraphImporter::importNode(const Operator &op,
                                           Location location) {
  const OpEntry *entry = findOp(file.getCode(op), location);
  if (!entry)
    return failure();
  if (std::optional<std::string> part = findNewerPart(op, file.getCode(op)))
    return emitError(location)
           << getOpName(file.getCode(op)) << ": " << *part << kIsNewer;
  if (failed(checkArity(op, *entry, location)) ||
      failed(checkTypes(op, *entry, location)))
    return failure();
  if (entry == &getCustomOp())
    model.customOps.emplace_back(location, getOpName(file.getCode(op)));

  SmallVector<Value> inputs;
  for (int64_t tensor : toList(op.inputs())) {
    FailureOr<Value> input =
        tensor == kOmitted ? Value() : getValue(tensor, location);
    if (failed(input))
      return failure();
    inputs.push_back(*input);
  }
  Node node(GraphBuilder(location, builder), *this, op, inputs);
  if (node.hasFailed() ||
      (entry->takes == Takes::StaticShapes &&
       failed(checkStaticShapes(node, inputs))) ||
      failed(entry->build(node)) || failed(node.checkAllRead()))
    return failure();
  return defineResults(op, node);
}

LogicalResult SubgraphImporter::defineResults(const Operator &op, Node &node) {
  Location location = node.getLoc();
  Shape results = toList(op.outputs());
  for (auto [tensor, computed] : llvm::zip_equal(results, node.getResults())) {
    RankedTensorType stored = *tensors.getType(tensor, location);
    Value value = convertToStored(node, computed, tensors.get(tensor),
                                  stored.getElementType());
    if (!value)
      return failure();
    Type element = elementTypeOf(value);
    if (element != stored.getElementType())
      return tensors.emitError(tensor, location)
             << "is stored as " << stored.getElementType()
             << ", but computed as " << element;
    if (tensors.get(tensor).is_variable()) {
      if (failed(setVariable(node, tensor, value)))
        return failure();
      continue;
    }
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
void SubgraphImporter::addPlaceholderResults(const Operator &op,
                                             Location location) {
  // The node has had its error.
  ScopedDiagnosticHandler silence(builder.getContext(), [](Diagnostic &) {});
  for (int64_t tensor : toList(op.outputs())) {
    FailureOr<RankedTensorType> type = tensors.getType(tensor, location);
    Value placeholder;
    // Plain integers might have been constants.
    if (storedShapesHold && succeeded(type) && type->getRank() > 0 &&
        getExpressedType(type->getElementType()).isF32() &&
        !tensors.isConstant(tensor) &&
        !llvm::is_contained(toList(tensors.get(tensor).shape_signature()), -1))
      placeholder = UnrealizedConversionCastOp::create(builder, location, *type,
                                                       ValueRange())
                        .getResult(0);
    values.try_emplace(tensor, placeholder);
  }
}

FailureOr<Value> SubgraphImporter::getValue(int64_t tensor, Location user) {
  if (auto known = values.find(tensor); known != values.end()) {
    if (!known->second)
      return failure();
    return known->second;
  }
  if (tensors.get(tensor).is_variable()) {
    FailureOr<RankedTensorType> type = tensors.getType(tensor, user);
    if (failed(type))
      return failure();
    GraphBuilder reader(user, builder);
    return model.variables.read(
        reader,
        model.variables.findTensor(graph, tensor, tensors.getName(tensor)),
        *type);
  }
  if (!tensors.isConstant(tensor))
    return tensors.emitError(tensor, user)
           << "is read, but is not an input, a constant or an earlier result";
  GraphBuilder b(NameLoc::get(builder.getStringAttr(tensors.getName(tensor))),
                 builder);
  FailureOr<Value> constant = tensors.build(b, tensor, user);
  if (failed(constant))
    return failure();
  if (model.releaseFile && getByteSize(constant->getType()) >= 1 << 20)
    model.releaseFile();
  return values[tensor] = *constant;
}

} // namespace nn::tflite
