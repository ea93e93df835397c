#include "mlir/IR/DialectRegistry.h"
#include "mlir/Pass/PassInstrumentation.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "nn/CodeGen/Upgrade.h"
#include "nn/Compiler/Registration.h"
#include "nn/Support/Files.h"
#include "nn/Support/Tool.h"
#include "llvm/Support/InitLLVM.h"

namespace {
/// MLIR's driver has no hook between the parser and the passes.
struct UpgradeFirst : mlir::PassInstrumentation {
  void runBeforePass(mlir::Pass *pass, mlir::Operation *root) override {
    if (!std::exchange(hasRun, true) && mlir::failed(nn::upgradeLegacyIR(root)))
      signalPassFailure(pass);
  }

  bool hasRun = false;
};
} // namespace

int main(int argc, char **argv) {
  nn::setUpTool("nn-opt");
  nn::InputFiles inputs;
  mlir::DialectRegistry registry;
  inputs.track(registry);
  nn::registerDialects(registry);
  nn::registerPasses();
  auto [input, output] = mlir::registerAndParseCLIOptions(
      argc, argv, "Runs nn-mlir's passes\n", registry);
  auto config = mlir::MlirOptMainConfig::createFromCLOptions();
  config.setPassPipelineSetupFn([asked = config](mlir::PassManager &pm) {
    pm.addInstrumentation(std::make_unique<UpgradeFirst>());
    return asked.setupPassPipeline(pm);
  });
  // These read no input.
  if (config.shouldShowDialects() || config.shouldListPasses())
    return mlir::asMainReturnCode(
        mlir::MlirOptMain(argc, argv, input, output, registry));
  llvm::InitLLVM init(argc, argv);
  return nn::convertFile("nn-opt", input, output, inputs,
                         [&](auto contents, llvm::raw_ostream &os) {
                           return mlir::succeeded(mlir::MlirOptMain(
                               os, std::move(contents), registry, config));
                         });
}
