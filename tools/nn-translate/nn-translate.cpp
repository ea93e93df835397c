#include "mlir/Tools/mlir-translate/MlirTranslateMain.h"
#include "nn/Compiler/Registration.h"
#include "nn/Support/Tool.h"

int main(int argc, char **argv) {
  nn::setUpTool("nn-translate");
  nn::registerTranslations();
  return mlir::failed(mlir::mlirTranslateMain(
      argc, argv, "Imports models into the nn dialect, and emits them\n"));
}
