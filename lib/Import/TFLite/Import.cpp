// Makes the module and its function around one of the file's entry points.

#include "SubgraphImporter.h"

#include "Import/Common/Module.h"
#include "Import/TFLite/Reader/StoredTypes.h"
#include "nn/Dialect/IR/Entries.h"
#include "nn/Dialect/IR/Limits.h"
#include "nn/Dialect/IR/Schedule.h"
#include "nn/Dialect/Shape/Symbols.h"
#include "nn/Dialect/Utils/Quantization.h"
#include "nn/Import/TFLite.h"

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
  FailureOr<int64_t> findInput(const std::string &name, StringRef option);
  LogicalResult assignOptions();
  FailureOr<RankedTensorType> getPortType(int64_t tensor);
  FailureOr<RankedTensorType> getInputType(int64_t tensor);
  Value buildInput(OpBuilder &builder, const Port &input);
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
  /// The name by which the options give a value, by tensor.
  std::map<int64_t, std::string> inputValues;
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

FailureOr<int64_t> ModelImporter::findInput(const std::string &name,
                                            StringRef option) {
  auto port = std::ranges::find(inputs, name, &Port::name);
  if (port == inputs.end() && !name.empty())
    port = std::ranges::find(inputs, name, &Port::signatureName);
  auto names = llvm::map_to_vector(
      inputs, [](const Port &input) { return StringRef(input.name); });
  if (port != inputs.end())
    names.push_back(name);
  if (failed(options.findName(location, option, name, names)))
    return failure();
  return port == inputs.end() ? tflite::kOmitted : port->tensor;
}

LogicalResult ModelImporter::assignOptions() {
  for (const auto &[name, shape] : options.inputShapes) {
    FailureOr<int64_t> tensor = findInput(name, "--input-shape");
    if (failed(tensor))
      return failure();
    if (*tensor != tflite::kOmitted &&
        !inputShapes.try_emplace(*tensor, name, shape).second)
      return emitError(location) << "--input-shape gives '"
                                 << tensors.getName(*tensor) << "' two shapes";
  }
  for (const std::string &name : llvm::make_first_range(options.inputValues)) {
    FailureOr<int64_t> tensor = findInput(name, "--input-value");
    if (failed(tensor))
      return failure();
    if (*tensor != tflite::kOmitted &&
        !inputValues.try_emplace(*tensor, name).second)
      return emitError(location) << "--input-value gives '"
                                 << tensors.getName(*tensor) << "' two values";
  }
  return success();
}

FailureOr<RankedTensorType> ModelImporter::getPortType(int64_t tensor) {
  if (tensors.get(tensor).type() == tflite::TensorType::RESOURCE)
    return tensors.emitError(tensor, location)
           << "is a resource, which cannot enter or leave a model";
  if (isHeldWider(tensors.get(tensor).type()))
    return tensors.emitError(tensor, location)
           << "has type " << getTypeName(tensors.get(tensor).type())
           << ", which cannot enter or leave a model; cast it inside the model";
  return tensors.getType(tensor, location);
}

FailureOr<RankedTensorType> ModelImporter::getInputType(int64_t tensor) {
  FailureOr<RankedTensorType> stored = getPortType(tensor);
  auto entry = inputShapes.find(tensor);
  if (failed(stored) || entry == inputShapes.end())
    return stored;
  const auto &[name, shape] = entry->second;
  bool hasRank = stored->getRank() > 0 || tensors.get(tensor).has_rank();
  if (hasRank &&
      failed(checkInputRank(location, name, shape, stored->getShape())))
    return failure();
  if (!isWithinLimits(shape))
    return emitError(location)
           << "--input-shape gives '" << name << "' the shape "
           << formatInputShape(shape) << ", which is too large for "
           << describeTensorLimits();
  return getTensorType(nameUnknownDims(location.getContext(), shape),
                       stored->getElementType());
}

/// An argument or a constant, or null after an error.
Value ModelImporter::buildInput(OpBuilder &builder, const Port &input) {
  FailureOr<RankedTensorType> type = getInputType(input.tensor);
  if (failed(type))
    return {};
  Location name = NameLoc::get(builder.getStringAttr(input.name));
  auto given = inputValues.find(input.tensor);
  if (given == inputValues.end())
    return builder.getBlock()->addArgument(*type, name);
  Type element = type->getElementType();
  GraphBuilder b(location, builder);
  if (isa<ComplexType>(element)) {
    b.fail() << "--input-value cannot give '" << given->second
             << "' complex numbers";
    return {};
  }
  std::optional<Quantization> stored = Quantization::of(element);
  Value value =
      options
          .buildInputValue(b, given->second, stored ? stored->storage : element,
                           Shape(type->getShape()))
          .value_or(Value());
  return stored ? b.makeAs<StorageCastOp>(element, value) : value;
}

LogicalResult ModelImporter::buildBody(func::FuncOp function) {
  Block *body = &function.front();
  OpBuilder builder = OpBuilder::atBlockEnd(body);
  SmallVector<Value> arguments;
  for (const Port &input : inputs)
    arguments.push_back(buildInput(builder, input));
  ModelScope model(file, *body);
  model.releaseFile = options.releaseFile;
  SubgraphImporter importer(model, graph, builder);
  FailureOr<SmallVector<Value>> results = importer.import(arguments);
  if (failed(results) && options.reviewCustomOps)
    options.reviewCustomOps(model.customOps);
  if (failed(results) || !llvm::all_of(outputs, [&](const Port &output) {
        return succeeded(getPortType(output.tensor));
      }))
    return failure();
  func::ReturnOp::create(builder, location, *results);
  if (failed(model.variables.addStates(function, options.sharesVariables)))
    return failure();

  addNames(function);
  if (options.kept != KeptTensors::None)
    keepTensors(function, options.kept, outputs.size(), importer.listResults());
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
  unsigned position = 0;
  for (const Port &input : inputs)
    if (!inputValues.contains(input.tensor))
      function.setArgAttrs(position++, getNames(input));
  for (auto [index, output] : llvm::enumerate(outputs))
    function.setResultAttrs(index, getNames(output));
}

OwningOpRef<ModuleOp> ModelImporter::import() {
  if (outputs.empty()) {
    emitError(location, "the model has no outputs");
    return nullptr;
  }
  return buildModule(location.getContext(), [&](func::FuncOp function) {
    return failed(assignOptions()) ? failure() : buildBody(function);
  });
}

OwningOpRef<ModuleOp> nn::importTFLite(llvm::MemoryBufferRef file,
                                       MLIRContext *context,
                                       const ImportOptions &options) {
  Location location = UnknownLoc::get(context);
  FailureOr<ModelFile> model = ModelFile::open(file, location);
  if (failed(model))
    return nullptr;
  auto signature = model->findSignature(options.signature, location);
  if (failed(signature))
    return nullptr;
  OwningOpRef<ModuleOp> module =
      ModelImporter(*model, *signature, options, location).import();
  if (module && *signature)
    module->front().setAttr(
        kEntryAttr,
        StringAttr::get(context,
                        tflite::toText((*signature)->signature_key())));
  return module;
}

FailureOr<std::vector<std::string>>
nn::listSignatures(llvm::MemoryBufferRef file, MLIRContext *context) {
  FailureOr<ModelFile> model = ModelFile::open(file, UnknownLoc::get(context));
  if (failed(model))
    return failure();
  auto keys = model->getSignatureKeys();
  return std::vector<std::string>(keys.begin(), keys.end());
}
