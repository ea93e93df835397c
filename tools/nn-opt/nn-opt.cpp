#include "mlir/IR/DialectRegistry.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "nn/Compiler/Registration.h"

int main(int argc, char **argv) {
  mlir::DialectRegistry registry;
  nn::registerDialects(registry);
  nn::registerPasses();
  return mlir::asMainReturnCode(
      mlir::MlirOptMain(argc, argv, "Runs nn-mlir's passes\n", registry));
}
