#include "nn/Compiler/Registration.h"

#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Quant/IR/Quant.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/Tools/mlir-translate/Translation.h"
#include "mlir/Transforms/Passes.h"
#include "nn/CodeGen/CPU/Ops.h"
#include "nn/CodeGen/GPU/Ops.h"
#include "nn/CodeGen/Kernel/Ops.h"
#include "nn/CodeGen/Upgrade.h"
#include "nn/Compiler/Pipeline.h"
#include "nn/Devices/Backend.h"
#include "nn/Dialect/IR/Ops.h"
#include "nn/Import/Translations.h"
#include "nn/Target/Emit.h"

using namespace mlir;
using namespace nn;

void nn::registerDialects(DialectRegistry &registry) {
  registry.insert<NNDialect, cpu::CPUDialect, kernel::KernelDialect,
                  nngpu::NNGPUDialect, arith::ArithDialect,
                  cf::ControlFlowDialect, func::FuncDialect, gpu::GPUDialect,
                  linalg::LinalgDialect, LLVM::LLVMDialect, math::MathDialect,
                  memref::MemRefDialect, quant::QuantDialect, scf::SCFDialect,
                  tensor::TensorDialect, vector::VectorDialect>();
  registerLinalgLowerings(registry);
  registerLegacyOps(registry);
  registry.addExtension(+[](MLIRContext *context, NNDialect *) {
    for (std::unique_ptr<DeviceBackend> &backend : createDeviceBackends())
      BackendRegistry::get(context).add(std::move(backend));
  });
}

namespace {
struct TargetFlags : PassPipelineOptions<TargetFlags> {
  Option<std::string> target{*this, "target",
                             llvm::cl::desc("The target triple")};
  Option<std::string> precision{*this, "precision",
                                llvm::cl::desc("float32, bfloat16 or float16"),
                                llvm::cl::init(CPUOptions().precision)};
  Option<std::string> cpu{*this, "cpu",
                          llvm::cl::desc("A CPU's name, or native")};
};

struct PackingFlags : PassPipelineOptions<PackingFlags> {
  Option<bool> winograd{
      *this, "winograd",
      llvm::cl::desc("Uses Winograd's method where it is faster"),
      llvm::cl::init(true)};
};

struct PipelineFlags : TargetFlags {
  Option<std::string> devices{*this, "devices",
                              llvm::cl::desc("The device file")};
  Option<std::string> policy{*this, "policy",
                             llvm::cl::desc("How ops are placed"),
                             llvm::cl::init(PartitionOptions().policy)};
  Option<std::string> preference{*this, "preference",
                                 llvm::cl::desc("fast, sustained or low-power"),
                                 llvm::cl::init(PartitionOptions().preference)};
  Option<bool> explain{*this, "explain",
                       llvm::cl::desc("Prints where each op runs, and why")};
  Option<std::string> explainFormat{*this, "explain-format",
                                    llvm::cl::desc("text, json or dot")};
  ListOption<std::string> pin{*this, "pin", llvm::cl::desc("NODE=DEVICE")};
  ListOption<std::string> keepOff{*this, "keep-off",
                                  llvm::cl::desc("NODE=DEVICE")};
  Option<unsigned> maxPlans{*this, "max-plans",
                            llvm::cl::init(PartitionOptions().maxPlans)};
  ListOption<std::string> state{*this, "state", llvm::cl::desc("INPUT=OUTPUT")};
  ListOption<std::string> dropOutput{*this, "drop-output",
                                     llvm::cl::desc("OUTPUT")};
  ListOption<std::string> lastPosition{*this, "last-position",
                                       llvm::cl::desc("OUTPUT")};
};
} // namespace

void nn::registerPasses() {
  registerCanonicalizerPass();
  registerCSEPass();
  nn::registerTransformsPasses();
  registerCodeGenPasses();
  PassPipelineRegistration<>(
      "nn-simplify", "Infers shapes, folds, and removes what is repeated",
      [](OpPassManager &pm) { buildSimplifyPipeline(pm); });
  PassPipelineRegistration<PackingFlags>(
      "nn-cpu-pack-weights", "Packs weights for the CPU's kernels",
      [](OpPassManager &pm, const PackingFlags &flags) {
        pm.addPass(createPackWeights({flags.winograd}));
      });
  PassPipelineRegistration<>(
      "nn-cpu-form-kernels", "Forms the CPU's kernels",
      [](OpPassManager &pm) { pm.addPass(createFormKernels()); });
  PassPipelineRegistration<>(
      "nn-cpu-plan-scratch", "Plans the memory of the CPU's kernels",
      [](OpPassManager &pm) { pm.addPass(createPlanScratch()); });
  PassPipelineRegistration<TargetFlags>(
      "nn-cpu-pipeline", "Generates the regions' CPU code",
      [](OpPassManager &pm, const TargetFlags &flags) {
        buildCPUPipeline(pm, {flags.target, flags.cpu, flags.precision});
      });
  PassPipelineRegistration<PipelineFlags>(
      "nn-pipeline", "All that lies between import and emission",
      [](OpPassManager &pm, const PipelineFlags &flags) {
        buildPipeline(pm,
                      {flags.devices, flags.policy, flags.preference,
                       flags.explain, flags.explainFormat,
                       llvm::to_vector(flags.pin),
                       llvm::to_vector(flags.keepOff), /*only=*/{},
                       flags.maxPlans, /*drivers=*/{}},
                      {flags.target, flags.cpu, flags.precision},
                      {{llvm::to_vector(flags.dropOutput),
                        llvm::to_vector(flags.lastPosition)},
                       {llvm::to_vector(flags.state)}});
      });
}

void nn::registerTranslations() {
  registerImportTranslations();
  static llvm::cl::opt<std::string> name(
      "name", llvm::cl::desc("The prefix of the model's symbols"),
      llvm::cl::init("model"));
  auto add = [](StringRef flag, StringRef description, auto emit) {
    TranslateFromMLIRRegistration(
        flag, description,
        [emit](ModuleOp module, raw_ostream &os) {
          return success(succeeded(upgradeLegacyIR(module)) &&
                         succeeded(emit(module, name, os)));
        },
        registerDialects);
  };
  add("emit-object", "Write the model as an object file",
      [](ModuleOp module, StringRef name, raw_ostream &os) {
        return emitObject(module, name, os);
      });
  add("emit-header", "Write the model's C header", emitHeader);
  add("emit-llvm", "Write the object's LLVM IR", emitLLVM);
}
