// Makes the module and its function around one of the file's entry points.

#include "SubgraphImporter.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Quant/IR/Quant.h"
#include "nn/Dialect/Schedule.h"
#include "nn/Import/TFLite.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace nn;
using namespace nn::tflite;

namespace {
/// An input or output.
struct Port {
  int64_t tensor;
  std::string name;
  /// Empty if it has none.
  std::string signatureName;
};

class ModelImporter {
public:
  ModelImporter(const ModelFile &file, const SignatureDef *signature,
                const ImportOptions &options, Location location)
      : file(file), options(options), location(location),
        graph(*file.getGraph(signature ? signature->subgraph_index() : 0)),
        tensors(file, graph),
        inputs(readPorts(graph.inputs(),
                         signature ? signature->inputs() : nullptr)),
        outputs(readPorts(graph.outputs(),
                          signature ? signature->outputs() : nullptr)) {}

  OwningOpRef<ModuleOp> import();

private:
  std::vector<Port> readPorts(
      const flatbuffers::Vector<int32_t> *indices,
      const flatbuffers::Vector<flatbuffers::Offset<TensorMap>> *signature);
  LogicalResult assignInputShapes();
  FailureOr<RankedTensorType> getPortType(int64_t tensor);
  FailureOr<RankedTensorType> getInputType(int64_t tensor);
  LogicalResult buildBody(func::FuncOp function);
  void addNames(func::FuncOp function);

  const ModelFile &file;
  const ImportOptions &options;
  Location location;
  const SubGraph &graph;
  TensorReader tensors;
  std::vector<Port> inputs, outputs;
  /// The name and the shape that the options give, by tensor.
  std::map<int64_t, std::pair<std::string, Shape>> inputShapes;
};
} // namespace

/// In the subgraph's order, which a signature need not keep.
std::vector<Port> ModelImporter::readPorts(
    const flatbuffers::Vector<int32_t> *indices,
    const flatbuffers::Vector<flatbuffers::Offset<TensorMap>> *signature) {
  std::vector<Port> ports;
  for (int64_t tensor : toList(indices))
    ports.push_back({tensor, tensors.getName(tensor), ""});
  for (int64_t index = 0; index < sizeOf(signature); ++index) {
    const TensorMap &entry = *signature->Get(index);
    auto port = llvm::find_if(ports, [&](const Port &candidate) {
      return candidate.tensor == entry.tensor_index() &&
             candidate.signatureName.empty();
    });
    if (port != ports.end())
      port->signatureName = toText(entry.name());
  }
  return ports;
}

LogicalResult ModelImporter::assignInputShapes() {
  for (const auto &[name, shape] : options.inputShapes) {
    auto port = std::ranges::find(inputs, name, &Port::name);
    if (port == inputs.end() && !name.empty())
      port = std::ranges::find(inputs, name, &Port::signatureName);
    if (port == inputs.end())
      return emitError(location)
             << "--input-shape names '" << name << "', but the inputs are '"
             << llvm::join(llvm::map_range(inputs, std::mem_fn(&Port::name)),
                           "', '")
             << "'";
    if (!inputShapes.try_emplace(port->tensor, name, shape).second)
      return emitError(location)
             << "--input-shape gives '" << port->name << "' two shapes";
  }
  return success();
}

FailureOr<RankedTensorType> ModelImporter::getPortType(int64_t tensor) {
  if (tensors.get(tensor).type() == tflite::TensorType::RESOURCE)
    return tensors.emitError(tensor, location)
           << "is a resource, which cannot enter or leave a model";
  return tensors.getType(tensor, location);
}

FailureOr<RankedTensorType> ModelImporter::getInputType(int64_t tensor) {
  FailureOr<RankedTensorType> stored = getPortType(tensor);
  auto entry = inputShapes.find(tensor);
  if (failed(stored) || entry == inputShapes.end())
    return stored;
  const auto &[name, shape] = entry->second;
  auto refuse = [&] {
    return emitError(location) << "--input-shape gives '" << name
                               << "' the shape " << formatInputShape(shape);
  };
  bool hasRank = stored->getRank() > 0 || tensors.get(tensor).has_rank();
  if (hasRank && std::ssize(shape) != stored->getRank())
    return refuse() << ", but it needs " << stored->getRank()
                    << " axes, like its stored shape "
                    << formatInputShape(stored->getShape());
  if (ShapedType::isDynamicShape(shape) || !isWithinLimits(shape))
    return refuse() << ", but a .tflite model needs a fixed size on each axis";
  return stored->clone(shape);
}

LogicalResult ModelImporter::buildBody(func::FuncOp function) {
  Block *body = function.addEntryBlock();
  OpBuilder builder = OpBuilder::atBlockEnd(body);
  SmallVector<Value> arguments;
  for (const Port &input : inputs) {
    FailureOr<RankedTensorType> type = getInputType(input.tensor);
    Location name = NameLoc::get(builder.getStringAttr(input.name));
    arguments.push_back(failed(type) ? Value()
                                     : body->addArgument(*type, name));
  }
  ModelScope model(file, *body);
  FailureOr<SmallVector<Value>> results =
      SubgraphImporter(model, graph, builder).import(arguments);
  if (failed(results) && options.reviewCustomOps)
    options.reviewCustomOps(model.customOps);
  if (failed(results) || !llvm::all_of(outputs, [&](const Port &output) {
        return succeeded(getPortType(output.tensor));
      }))
    return failure();
  func::ReturnOp::create(builder, location, *results);
  if (failed(model.variables.addStates(function)))
    return failure();

  // Such as the constants that became attributes.
  for (Operation &op : llvm::make_early_inc_range(llvm::reverse(*body)))
    if (isOpTriviallyDead(&op))
      op.erase();
  return success();
}

void ModelImporter::addNames(func::FuncOp function) {
  Builder builder(function);
  auto getNames = [&](const Port &port) {
    NamedAttrList names;
    names.append(kNameAttr, builder.getStringAttr(port.name));
    if (!port.signatureName.empty())
      names.append(kSignatureNameAttr,
                   builder.getStringAttr(port.signatureName));
    return names.getDictionary(builder.getContext());
  };
  for (auto [index, input] : llvm::enumerate(inputs))
    function.setArgAttrs(index, getNames(input));
  for (auto [index, output] : llvm::enumerate(outputs))
    function.setResultAttrs(index, getNames(output));
}

OwningOpRef<ModuleOp> ModelImporter::import() {
  if (outputs.empty()) {
    emitError(location, "the model has no outputs");
    return nullptr;
  }
  OwningOpRef<ModuleOp> module = ModuleOp::create(location);
  OpBuilder builder = OpBuilder::atBlockEnd(module->getBody());
  auto function = func::FuncOp::create(builder, location, kModelFunction,
                                       builder.getFunctionType({}, {}));
  if (failed(assignInputShapes()) || failed(buildBody(function)))
    return nullptr;
  addNames(function);
  return module;
}

OwningOpRef<ModuleOp> nn::importTFLite(llvm::MemoryBufferRef file,
                                       MLIRContext *context,
                                       const ImportOptions &options) {
  context->loadDialect<NNDialect, func::FuncDialect, quant::QuantDialect>();
  // The file's path stays out, so that it cannot change what is compiled.
  Location location = UnknownLoc::get(context);
  if (!options.inputValues.empty()) {
    emitError(location, "--input-value applies only to .onnx");
    return nullptr;
  }
  FailureOr<ModelFile> model = ModelFile::open(file, location);
  if (failed(model))
    return nullptr;
  auto signature = model->findSignature(options.signature, location);
  if (failed(signature))
    return nullptr;
  return ModelImporter(*model, *signature, options, location).import();
}
