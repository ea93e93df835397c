// Resource variables, and the ops that run another subgraph in their place.

#include "Import/TFLite/SubgraphImporter.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;

namespace nn::tflite {

/// A handle is a placeholder op with this attribute. As a value it can pass
/// into other subgraphs, and no graph op ever reads it.
constexpr StringLiteral kVariableAttr = "variable";

static LogicalResult buildHandle(Node &node) {
  if (node.getStoredResult(0).type() != TensorType::RESOURCE)
    return node.error() << "the result must be a resource";
  auto options = node.options<VarHandleOptions>();
  Variables::Id id = node.getImporter().getModel().variables.findResource(
      toText(NN_OPTION(options, container)),
      toText(NN_OPTION(options, shared_name)));
  auto handle = UnrealizedConversionCastOp::create(node, node.getResultType(0),
                                                   ValueRange());
  handle->setAttr(kVariableAttr, node.getIndexAttr(id));
  return node.yield(handle.getResult(0));
}

static FailureOr<Variables::Id> findVariable(Node &node, const Tensor &value) {
  Operation *handle = node.input(0).getDefiningOp();
  auto id =
      handle ? handle->getAttrOfType<IntegerAttr>(kVariableAttr) : nullptr;
  if (!id || value.type() == TensorType::RESOURCE)
    return node.error()
           << "needs a result of VAR_HANDLE, and a tensor of numbers";
  return id.getInt();
}

static LogicalResult buildRead(Node &node) {
  FailureOr<Variables::Id> id = findVariable(node, node.getStoredResult(0));
  if (failed(id))
    return failure();
  FailureOr<Value> value = node.getImporter().getModel().variables.read(
      node, *id, node.getResultType(0));
  return failed(value) ? failure() : node.yield(*value);
}

static LogicalResult buildAssign(Node &node) {
  FailureOr<Variables::Id> id = findVariable(node, node.getStoredInput(1));
  if (failed(id))
    return failure();
  Value value = node.getStoredValue(1);
  // A float16 constant was widened when it was read.
  if (node.getStoredInput(1).type() == TensorType::FLOAT16)
    value = node.convert(value, node.getF16Type());
  return value ? node.getImporter().getModel().variables.write(node, *id, value)
               : failure();
}

static LogicalResult buildCallOnce(Node &node) {
  ModelScope &model = node.getImporter().getModel();
  int64_t subgraph =
      NN_OPTION(node.options<CallOnceOptions>(), init_subgraph_index);
  if (!model.initializers.insert(subgraph).second)
    return success();
  llvm::SaveAndRestore initializing(model.variables.isInitializing, true);
  return node.getImporter().call(node, subgraph, {});
}

static LogicalResult buildComposite(Node &node) {
  auto options = node.options<StableHLOCompositeOptions>();
  if (!options.isStored())
    return node.error() << "it has no decomposition";
  FailureOr<SmallVector<Value>> results = node.getImporter().call(
      node, NN_OPTION(options, decomposition_subgraph_index),
      node.getStoredValues());
  if (failed(results))
    return failure();
  if (std::ssize(*results) != node.getResultCount())
    return node.error() << "it has " << node.getResultCount()
                        << " results, but its decomposition has "
                        << results->size();
  return node.yield(*results);
}

ArrayRef<OpEntry> getStateOps() {
  static const OpEntry ops[] = {
      {"ASSIGN_VARIABLE", {2, 2, 0}, buildAssign, "", Takes::Resources},
      {"CALL_ONCE",
       {0, 0, 0},
       buildCallOnce,
       "Its subgraph must give the variables constants"},
      {"READ_VARIABLE", {1}, buildRead, "", Takes::Resources},
      {"STABLEHLO_COMPOSITE",
       {0, Arity::kAny, Arity::kAny},
       buildComposite,
       "Through its decomposition",
       Takes::Resources},
      {"VAR_HANDLE", {0}, buildHandle, "", Takes::Resources},
  };
  return ops;
}

} // namespace nn::tflite
