// Makes the module and its function around the file's main graph.

#include "SubgraphImporter.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Quant/IR/Quant.h"
#include "nn/Import/TFLite.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace nn;
using namespace nn::tflite;

namespace {
class ModelImporter {
public:
  ModelImporter(const ModelFile &file, const ImportOptions &options,
                Location location)
      : file(file), options(options), location(location),
        tensors(file, file.getMainGraph()),
        inputs(toList(file.getMainGraph().inputs())),
        outputs(toList(file.getMainGraph().outputs())) {}

  OwningOpRef<ModuleOp> import();

private:
  LogicalResult checkOverriddenNames();
  FailureOr<RankedTensorType> getInputType(int64_t tensor);
  LogicalResult buildBody(func::FuncOp function);
  SmallVector<DictionaryAttr> getNameAttributes(ArrayRef<int64_t> indices);

  const ModelFile &file;
  const ImportOptions &options;
  Location location;
  TensorReader tensors;
  Shape inputs, outputs;
};
} // namespace

LogicalResult ModelImporter::checkOverriddenNames() {
  auto names = llvm::map_to_vector(
      inputs, [&](int64_t tensor) { return tensors.getName(tensor); });
  for (const std::string &name : llvm::make_first_range(options.inputShapes))
    if (!llvm::is_contained(names, name))
      return emitError(location)
             << "--input-shape names '" << name << "', but the inputs are '"
             << llvm::join(names, "', '") << "'";
  return success();
}

FailureOr<RankedTensorType> ModelImporter::getInputType(int64_t tensor) {
  FailureOr<RankedTensorType> stored = tensors.getType(tensor, location);
  auto entry = options.inputShapes.find(tensors.getName(tensor));
  if (failed(stored) || entry == options.inputShapes.end())
    return stored;
  const auto &[name, shape] = *entry;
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
  for (int64_t tensor : inputs) {
    FailureOr<RankedTensorType> type = getInputType(tensor);
    Location name =
        NameLoc::get(builder.getStringAttr(tensors.getName(tensor)));
    arguments.push_back(failed(type) ? Value()
                                     : body->addArgument(*type, name));
  }
  FailureOr<SmallVector<Value>> results =
      SubgraphImporter(file, file.getMainGraph(), builder).import(arguments);
  if (failed(results))
    return failure();
  func::ReturnOp::create(builder, location, *results);
  function.setType(builder.getFunctionType(body->getArgumentTypes(),
                                           ValueRange(*results).getTypes()));

  // Such as the constants that became attributes.
  for (Operation &op : llvm::make_early_inc_range(llvm::reverse(*body)))
    if (isOpTriviallyDead(&op))
      op.erase();
  return success();
}

SmallVector<DictionaryAttr>
ModelImporter::getNameAttributes(ArrayRef<int64_t> indices) {
  Builder builder(location.getContext());
  return llvm::map_to_vector(indices, [&](int64_t tensor) {
    return builder.getDictionaryAttr(builder.getNamedAttr(
        kNameAttr, builder.getStringAttr(tensors.getName(tensor))));
  });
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
  if (failed(checkOverriddenNames()) || failed(buildBody(function)))
    return nullptr;
  function.setAllArgAttrs(getNameAttributes(inputs));
  function.setAllResultAttrs(getNameAttributes(outputs));
  return module;
}

OwningOpRef<ModuleOp> nn::importTFLite(llvm::MemoryBufferRef file,
                                       MLIRContext *context,
                                       const ImportOptions &options) {
  context->loadDialect<NNDialect, func::FuncDialect, quant::QuantDialect>();
  // The file's path stays out, so that it cannot change what is compiled.
  Location location = UnknownLoc::get(context);
  FailureOr<ModelFile> model = ModelFile::open(file, location);
  if (failed(model))
    return nullptr;
  return ModelImporter(*model, options, location).import();
}
