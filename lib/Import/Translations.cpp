#include "nn/Import/Translations.h"

#include "mlir/Tools/mlir-translate/Translation.h"
#include "nn/Import/TFLite.h"
#include "nn/Support/Diagnostics.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/SourceMgr.h"

using namespace mlir;
using namespace nn;

static LogicalResult importAndPrint(llvm::MemoryBufferRef file,
                                    ArrayRef<std::string> inputShapes,
                                    StringRef signature, raw_ostream &out,
                                    MLIRContext *context) {
  DiagnosticPrinter printer(context, file.getBufferIdentifier().str());
  ImportOptions options;
  options.signature = signature;
  for (StringRef text : inputShapes)
    if (llvm::Error error = options.addInputShape(text))
      return emitError(UnknownLoc::get(context), toString(std::move(error)));
  OwningOpRef<ModuleOp> module = importTFLite(file, context, options);
  if (!module)
    return failure();
  // The locations hold the nodes' names, which later diagnostics need.
  module->print(out, OpPrintingFlags().enableDebugInfo());
  return success();
}

void nn::registerImportTranslations() {
  static llvm::cl::list<std::string> inputShapes(
      "input-shape", llvm::cl::desc("Import with this shape for an input"),
      llvm::cl::value_desc("NAME=1x224x224x3"));
  static llvm::cl::opt<std::string> signature(
      "signature", llvm::cl::desc("The signature to import, if not the first"),
      llvm::cl::value_desc("KEY"));
  using Sources = const std::shared_ptr<llvm::SourceMgr> &;

  static TranslateRegistration importModel(
      "import-tflite", "Import a .tflite model",
      [](Sources sources, raw_ostream &out, MLIRContext *context) {
        return importAndPrint(
            *sources->getMemoryBuffer(sources->getMainFileID()), inputShapes,
            signature, out, context);
      });
  static TranslateRegistration listOps(
      "list-tflite-ops", "List the supported TFLite ops; ignores its input",
      [](Sources, raw_ostream &out, MLIRContext *) {
        printTFLiteOps(out);
        return success();
      });
}
