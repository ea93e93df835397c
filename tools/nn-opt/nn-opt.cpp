#include "mlir/IR/DialectRegistry.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "nn/Compiler/Registration.h"
#include "nn/Support/Tool.h"

int main(int argc, char **argv) {
  nn::setUpTool("nn-opt");
  mlir::DialectRegistry registry;
  nn::registerDialects(registry);
  nn::registerPasses();
  return mlir::asMainReturnCode(
      mlir::MlirOptMain(argc, argv, "Runs nn-mlir's passes\n", registry));
}
