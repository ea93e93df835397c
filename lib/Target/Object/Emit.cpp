#include "nn/Target/Emit.h"

#include "Tables.h"
#include "Toolchain.h"

#include "mlir/Target/LLVMIR/Dialect/Builtin/BuiltinToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Export.h"
#include "mlir/Target/LLVMIR/LLVMTranslationInterface.h"
#include "nn/CodeGen/CPU/Triples.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/xxhash.h"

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

static LogicalResult addPayloads(Model &model, llvm::Module &code) {
  SymbolTable symbols(model.code->getParentOp());
  const BackendRegistry &backends =
      BackendRegistry::get(model.code.getContext());
  DenseMap<RegionOp, const Payloads *> written;
  for (Model::Step &step : model.steps) {
    if (step.device == NN_CPU_DEVICE)
      continue;
    if (auto [known, isNew] = written.try_emplace(step.region, &step.payloads);
        !isNew) {
      step.payloads = *known->second;
      continue;
    }
    DeviceOp device = model.devices[step.device];
    const DeviceBackend *backend = backends.lookup(device);
    if (!backend)
      return device.emitOpError("has an unknown payload format");
    if (backend->isBuiltIn() && !hasSharedLibraries(model.triple))
      return emitError(model.code.getLoc())
             << "target '" << model.triple.str() << "' has no driver '"
             << device.getDriver()
             << "': only a driver in the program can serve there";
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

namespace {
/// A model as LLVM IR, with its payloads but without its tables.
struct Translation {
  LogicalResult read(ModuleOp module, StringRef name) {
    model = Model::read(module, name);
    if (failed(model))
      return failure();
    code = translate(model->code, context);
    if (!code)
      return failure();
    if (!findTarget(model->triple))
      return emitError(module.getLoc())
             << "target '" << model->triple.str() << "' is not supported";
    setTarget(*code, model->triple);
    return addPayloads(*model, *code);
  }

  FailureOr<Model> model;
  llvm::LLVMContext context;
  std::unique_ptr<llvm::Module> code;
};
} // namespace

/// An object, unless there is a `libraryName`.
static LogicalResult emit(ModuleOp module, StringRef name,
                          StringRef libraryName, raw_ostream &os,
                          WeightsOutput *output) {
  // Code must reach all of a program's data with 32-bit offsets.
  constexpr int64_t maxLinkedBytes = 2'000'000'000;
  Translation translation;
  if (failed(translation.read(module, name)))
    return failure();
  const llvm::Triple &triple = translation.model->triple;
  Weights weights(*translation.model);
  bool isSeparate =
      weights.size > maxLinkedBytes || (output && output->isWanted);
  if (!hasSharedLibraries(triple) && (isSeparate || !libraryName.empty()))
    return emitError(module.getLoc()) << "target '" << triple.str()
                                      << "' loads no files, so it takes only "
                                         "an object that holds its weights";
  if (isSeparate && !output)
    return emitError(module.getLoc(), "weights above 2 GB need a file of their "
                                      "own, which only nn-compile writes");
  std::string bytes = weights.join(/*consumes=*/output != nullptr);
  if (isSeparate)
    output->checksum = llvm::xxHash64(bytes);
  // Other formats get the weights through LLVM, which copies them.
  bool isAppended = !isSeparate && triple.isOSBinFormatELF();
  // MSVC's programs have the runtime as a DLL, whose addresses no table can
  // hold.
  addTables(
      *translation.model,
      libraryName.empty() && !triple.isWindowsMSVCEnvironment()
          ? DriverLinkage::BySymbol
          : DriverLinkage::ByName,
      weights,
      {isSeparate ? output : nullptr, isAppended ? StringRef("?") : bytes},
      *translation.code);
  if (!isSeparate && !isAppended)
    std::string().swap(bytes);

  llvm::Expected<std::string> file =
      libraryName.empty() ? buildObject(*translation.code)
                          : buildLibrary(*translation.code, libraryName);
  if (!file)
    return emitError(module.getLoc(), toString(file.takeError()));
  if (isAppended && !bytes.empty())
    appendWeightsSection(*file, bytes.size());
  os << *file;
  if (!output) {
    os << bytes;
    return success();
  }
  output->isSeparate = isSeparate;
  output->bytes = std::move(bytes);
  return success();
}

LogicalResult nn::emitObject(ModuleOp module, StringRef name, raw_ostream &os,
                             WeightsOutput *weights) {
  return emit(module, name, "", os, weights);
}

LogicalResult nn::emitSharedLibrary(ModuleOp module, StringRef name,
                                    raw_ostream &os, WeightsOutput *weights,
                                    StringRef fileName) {
  return emit(module, name, fileName, os, weights);
}

LogicalResult nn::emitLLVM(ModuleOp module, StringRef name, raw_ostream &os) {
  Translation translation;
  if (failed(translation.read(module, name)))
    return failure();
  Weights weights(*translation.model);
  addTables(*translation.model, DriverLinkage::BySymbol, weights,
            {nullptr, weights.join(/*consumes=*/false)}, *translation.code);
  optimize(*translation.code);
  os << *translation.code;
  return success();
}
