#include "nn/Target/Emit.h"

#include "Backend.h"
#include "Tables.h"

#include "mlir/Target/LLVMIR/Dialect/Builtin/BuiltinToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Export.h"
#include "mlir/Target/LLVMIR/LLVMTranslationInterface.h"
#include "nn/Support/Drivers.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace mlir;
using namespace nn;

namespace {
/// Exports become tables, not code.
struct SkipExports : LLVMTranslationDialectInterface {
  using LLVMTranslationDialectInterface::LLVMTranslationDialectInterface;
  LogicalResult convertOperation(Operation *op, llvm::IRBuilderBase &,
                                 LLVM::ModuleTranslation &) const override {
    return success(isa<cpu::ExportOp>(op));
  }
};
} // namespace

static std::unique_ptr<llvm::Module> translate(ModuleOp code,
                                               llvm::LLVMContext &context) {
  DialectRegistry registry;
  registerBuiltinDialectTranslation(registry);
  registerLLVMDialectTranslation(registry);
  registry.addExtension(+[](MLIRContext *, cpu::CPUDialect *dialect) {
    dialect->addInterfaces<SkipExports>();
  });
  code.getContext()->appendDialectRegistry(registry);
  return translateModuleToLLVMIR(code, context, "nn-mlir");
}

/// `root`, and the functions and tables that it refers to, however indirectly.
static SetVector<const llvm::Value *> findReachable(llvm::Function *root) {
  SetVector<const llvm::Value *> reached;
  reached.insert(root);
  auto visit = [&](const llvm::User &user) {
    reached.insert_range(llvm::make_filter_range(
        user.operand_values(), llvm::IsaPred<llvm::Constant>));
  };
  for (size_t i = 0; i < reached.size(); ++i) {
    visit(*cast<llvm::User>(reached[i]));
    if (const auto *function = dyn_cast<llvm::Function>(reached[i]))
      llvm::for_each(llvm::instructions(function), visit);
  }
  return reached;
}

/// The `sim` driver's payload: a region and its kernels, as a shared library.
static llvm::Expected<std::string>
makeSimPayload(llvm::Module &module, StringRef regionName, Backend &backend) {
  llvm::Function *region = module.getFunction(regionName);
  SetVector<const llvm::Value *> needed = findReachable(region);
  llvm::ValueToValueMapTy copies;
  std::unique_ptr<llvm::Module> payload =
      llvm::CloneModule(module, copies, [&](const llvm::GlobalValue *value) {
        return needed.contains(value);
      });
  auto *entry = cast<llvm::Function>(copies[region]);
  entry->setName(NN_SIM_ENTRY_POINT);
  entry->setLinkage(llvm::GlobalValue::ExternalLinkage);
  std::string library;
  llvm::raw_string_ostream os(library);
  if (llvm::Error error = backend.link(*payload, os))
    return error;
  return library;
}

using Writer = function_ref<llvm::Error(llvm::Module &, Backend &)>;

static llvm::Error complete(Model &model, DriverLinkage drivers,
                            llvm::Module &module, Writer write,
                            WeightsFile *weights) {
  llvm::Expected<Backend> backend = Backend::create(model.triple);
  if (!backend)
    return backend.takeError();
  backend->optimize(module);
  for (Model::Step &step : model.steps) {
    if (step.device == NN_CPU_DEVICE ||
        model.devices[step.device].getDriver() != kSimDriver)
      continue;
    for (auto [code, isa] : llvm::zip(step.code, model.isas)) {
      auto library = makeSimPayload(module, code.getFunction(), *backend);
      if (!library)
        return library.takeError();
      step.payloads.push_back({std::move(*library),
                               llvm::to_vector(code.getConstants()),
                               code.getScratchBytes(), isa->runtimeFeatures});
    }
  }
  if (llvm::Error error = addTables(model, drivers, weights, module))
    return error;
  return write(module, *backend);
}

static LogicalResult emit(ModuleOp module, StringRef name,
                          DriverLinkage drivers, WeightsFile *weights,
                          Writer write) {
  FailureOr<Model> model = Model::read(module, name);
  if (failed(model))
    return failure();
  llvm::LLVMContext context;
  std::unique_ptr<llvm::Module> translated = translate(model->code, context);
  if (!translated)
    return failure();
  if (llvm::Error error =
          complete(*model, drivers, *translated, write, weights))
    return emitError(module.getLoc(), toString(std::move(error)));
  return success();
}

LogicalResult nn::emitObject(ModuleOp module, StringRef name, raw_ostream &os,
                             WeightsFile *weights) {
  return emit(module, name, DriverLinkage::BySymbol, weights,
              [&](llvm::Module &code, Backend &backend) {
                llvm::buffer_ostream object(os);
                backend.compile(code, object);
                return llvm::Error::success();
              });
}

LogicalResult nn::emitSharedLibrary(ModuleOp module, StringRef name,
                                    raw_ostream &os, WeightsFile *weights) {
  return emit(module, name, DriverLinkage::ByName, weights,
              [&](llvm::Module &code, Backend &backend) {
                return backend.link(code, os);
              });
}

LogicalResult nn::emitLLVM(ModuleOp module, StringRef name, raw_ostream &os) {
  return emit(module, name, DriverLinkage::BySymbol, nullptr,
              [&](llvm::Module &code, Backend &) {
                os << code;
                return llvm::Error::success();
              });
}
