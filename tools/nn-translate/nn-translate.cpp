// MLIR's own main() would empty the output before it knows what is read.

#include "mlir/IR/AsmState.h"
#include "mlir/Support/ToolUtilities.h"
#include "mlir/Tools/mlir-translate/Translation.h"
#include "nn/Compiler/Registration.h"
#include "nn/Support/Files.h"
#include "nn/Support/Tool.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/SourceMgr.h"

namespace cl = llvm::cl;

int main(int argc, char **argv) {
  llvm::InitLLVM init(argc, argv);
  nn::setUpTool("nn-translate");
  nn::registerTranslations();
  cl::opt<std::string> input(cl::Positional, cl::init("-"), cl::desc("INPUT"));
  cl::opt<std::string> output("o", cl::init("-"), cl::value_desc("FILE"),
                              cl::desc("The file to write"));
  cl::opt<const mlir::Translation *, false, mlir::TranslationParser>
      translation("", cl::Required, cl::desc("The translation"));
  cl::opt<bool> splits(
      "split-input-file",
      cl::desc("Translate each part between \"// -----\" on its own"));
  mlir::registerAsmPrinterCLOptions();
  mlir::registerMLIRContextCLOptions();
  cl::ParseCommandLineOptions(
      argc, argv, "Imports models into the nn dialect, and emits them\n");

  nn::InputFiles inputs;
  mlir::DialectRegistry registry;
  inputs.track(registry);
  auto translate = [&](std::unique_ptr<llvm::MemoryBuffer> contents,
                       llvm::raw_ostream &os) {
    auto sources = std::make_shared<llvm::SourceMgr>();
    sources->AddNewSourceBuffer(std::move(contents), llvm::SMLoc());
    mlir::MLIRContext context(registry);
    mlir::SourceMgrDiagnosticHandler handler(*sources, &context);
    return (*translation)(sources, os, &context);
  };
  // A copy of the path, since the linker resets every option when it runs.
  return nn::convertFile(
      "nn-translate", input, std::string(output), inputs,
      [&](auto contents, llvm::raw_ostream &os) {
        llvm::StringRef marker = mlir::kDefaultSplitMarker;
        return mlir::succeeded(
            splits ? mlir::splitAndProcessBuffer(std::move(contents), translate,
                                                 os, marker, marker)
                   : translate(std::move(contents), os));
      });
}
