#include "mlir/IR/DialectRegistry.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "nn/Compiler/Registration.h"
#include "nn/Support/Files.h"
#include "nn/Support/Tool.h"
#include "llvm/Support/InitLLVM.h"

int main(int argc, char **argv) {
  nn::setUpTool("nn-opt");
  nn::InputFiles inputs;
  mlir::DialectRegistry registry;
  inputs.track(registry);
  nn::registerDialects(registry);
  nn::registerPasses();
  auto [input, output] = mlir::registerAndParseCLIOptions(
      argc, argv, "Runs nn-mlir's passes\n", registry);
  if (output == "-")
    return mlir::asMainReturnCode(
        mlir::MlirOptMain(argc, argv, input, output, registry));
  llvm::InitLLVM init(argc, argv);
  return nn::convertFile("nn-opt", input, output, inputs,
                         [&](auto contents, llvm::raw_ostream &os) {
                           return mlir::succeeded(mlir::MlirOptMain(
                               os, std::move(contents), registry,
                               mlir::MlirOptMainConfig::createFromCLOptions()));
                         });
}
