#include "nn/Import/Translations.h"
#include "mlir/Tools/mlir-translate/Translation.h"
#include "nn/Import/NNAPI.h"
#include "nn/Import/ONNX.h"
#include "nn/Import/TFLite.h"
#include "nn/Support/Diagnostics.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/SourceMgr.h"

using namespace mlir;
using namespace nn;

using Sources = const std::shared_ptr<llvm::SourceMgr> &;

namespace {
struct Flags {
  llvm::cl::list<std::string> inputShapes{
      "input-shape", llvm::cl::desc("Import with this shape for an input"),
      llvm::cl::value_desc("NAME=?x224x224x3")};
  llvm::cl::list<std::string> inputValues{
      "input-value", llvm::cl::desc("Make an input this constant"),
      llvm::cl::value_desc("NAME=16000")};
  llvm::cl::opt<std::string> signature{
      "signature", llvm::cl::desc("The signature to import, if not the first"),
      llvm::cl::value_desc("KEY")};
};
} // namespace

static TranslateFunction importWith(decltype(&importONNX) import,
                                    const Flags &flags) {
  return [import, &flags](Sources sources, raw_ostream &out,
                          MLIRContext *context) -> LogicalResult {
    llvm::MemoryBufferRef file =
        *sources->getMemoryBuffer(sources->getMainFileID());
    DiagnosticPrinter printer(context, file.getBufferIdentifier().str());
    ImportOptions options;
    options.signature = flags.signature;
    if (llvm::Error error =
            options.addInputs(flags.inputShapes, flags.inputValues))
      return emitError(UnknownLoc::get(context), toString(std::move(error)));
    OwningOpRef<ModuleOp> module = import(file, context, options);
    if (!module)
      return failure();
    // The locations hold the nodes' names, which later diagnostics need.
    module->print(out, OpPrintingFlags().enableDebugInfo());
    return success();
  };
}

static TranslateFunction listWith(void (*print)(raw_ostream &)) {
  return [print](Sources, raw_ostream &out, MLIRContext *) {
    print(out);
    return success();
  };
}

void nn::registerImportTranslations() {
  static Flags flags;
  [[maybe_unused]] static TranslateRegistration translations[] = {
      {"import-tflite", "Import a .tflite model",
       importWith(importTFLite, flags)},
      {"import-onnx", "Import an .onnx model", importWith(importONNX, flags)},
      {"import-nnapi", "Import an .nnapi model",
       importWith(importNNAPI, flags)},
      {"list-tflite-ops", "List the supported TFLite ops; ignores its input",
       listWith(printTFLiteOps)},
      {"list-onnx-ops", "List the supported ONNX ops; ignores its input",
       listWith(printONNXOps)}};
}
