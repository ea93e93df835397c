#include "mlir/Tools/mlir-translate/MlirTranslateMain.h"

int main(int argc, char **argv) {
  return mlir::failed(mlir::mlirTranslateMain(
      argc, argv, "Imports models into the nn dialect, and emits them\n"));
}
