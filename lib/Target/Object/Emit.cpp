#include "nn/Target/Emit.h"

#include "Tables.h"
#include "Toolchain.h"

#include "mlir/Target/LLVMIR/Dialect/Builtin/BuiltinToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Export.h"
#include "mlir/Target/LLVMIR/LLVMTranslationInterface.h"
#include "nn/CodeGen/CPU/Triples.h"
#include "llvm/IR/Module.h"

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

using Writer = function_ref<llvm::Error(llvm::Module &)>;

static LogicalResult addPayloads(Model &model, llvm::Module &code) {
  SymbolTable symbols(model.schedule->getParentOp());
  const BackendRegistry &backends =
      BackendRegistry::get(model.schedule.getContext());
  for (Model::Step &step : model.steps) {
    if (step.device == NN_CPU_DEVICE)
      continue;
    DeviceOp device = model.devices[step.device];
    const DeviceBackend *backend = backends.lookup(device);
    if (!backend)
      return device.emitOpError("has an unknown payload format");
    if (failed(backend->verifyRegion(step.region)))
      return failure();
    SmallVector<CpuVersion> versions;
    for (auto [version, isa] : llvm::zip(step.code, model.isas))
      versions.push_back({code.getFunction(version.getFunction()),
                          version.getConstants().getValue(),
                          version.getScratchBytes(), isa->runtimeFeatures});
    FailureOr<Payloads> payloads =
        backend->writePayloads({step.region, device, symbols, versions});
    if (failed(payloads))
      return failure();
    step.payloads = std::move(*payloads);
  }
  return success();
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
  auto report = [&](llvm::Error error) -> LogicalResult {
    return error ? emitError(module.getLoc(), toString(std::move(error)))
                 : success();
  };
  if (!findTarget(model->triple))
    return emitError(module.getLoc())
           << "target '" << model->triple.str() << "' is not supported";
  setTarget(*translated, model->triple);
  return success(
      succeeded(addPayloads(*model, *translated)) &&
      succeeded(report(addTables(*model, drivers, weights, *translated))) &&
      succeeded(report(write(*translated))));
}

LogicalResult nn::emitObject(ModuleOp module, StringRef name, raw_ostream &os,
                             WeightsFile *weights) {
  return emit(module, name, DriverLinkage::BySymbol, weights,
              [&](llvm::Module &code) {
                std::vector<ObjectBytes> objects = compileInParts(code);
                return mergeObjects(objects, os);
              });
}

LogicalResult nn::emitSharedLibrary(ModuleOp module, StringRef name,
                                    raw_ostream &os, WeightsFile *weights) {
  return emit(module, name, DriverLinkage::ByName, weights,
              [&](llvm::Module &code) {
                std::vector<ObjectBytes> objects = compileInParts(code);
                return linkLibrary(objects, os);
              });
}

LogicalResult nn::emitLLVM(ModuleOp module, StringRef name, raw_ostream &os) {
  return emit(module, name, DriverLinkage::BySymbol, nullptr,
              [&](llvm::Module &code) {
                optimize(code);
                os << code;
                return llvm::Error::success();
              });
}
