#include "mlir/Tools/mlir-translate/MlirTranslateMain.h"
#include "nn/Import/Translations.h"

int main(int argc, char **argv) {
  nn::registerImportTranslations();
  return mlir::failed(mlir::mlirTranslateMain(
      argc, argv, "Imports models into the nn dialect, and emits them\n"));
}
