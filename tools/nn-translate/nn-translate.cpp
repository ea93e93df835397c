#include "mlir/Tools/mlir-translate/MlirTranslateMain.h"
#include "nn/Compiler/Registration.h"

int main(int argc, char **argv) {
  nn::registerTranslations();
  return mlir::failed(mlir::mlirTranslateMain(
      argc, argv, "Imports models into the nn dialect, and emits them\n"));
}
