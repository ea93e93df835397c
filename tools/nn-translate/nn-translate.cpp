// MLIR's own main() would empty the output before it knows what is read.

#include "mlir/IR/AsmState.h"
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
  mlir::registerAsmPrinterCLOptions();
  mlir::registerMLIRContextCLOptions();
  cl::ParseCommandLineOptions(
      argc, argv, "Imports models into the nn dialect, and emits them\n");

  nn::InputFiles inputs;
  mlir::DialectRegistry registry;
  inputs.track(registry);
  // A copy of the path, since the linker resets every option when it runs.
  return nn::convertFile(
      "nn-translate", input, std::string(output), inputs,
      [&](auto contents, llvm::raw_ostream &os) {
        auto sources = std::make_shared<llvm::SourceMgr>();
        sources->AddNewSourceBuffer(std::move(contents), llvm::SMLoc());
        mlir::MLIRContext context(registry);
        mlir::SourceMgrDiagnosticHandler handler(*sources, &context);
        return mlir::succeeded((*translation)(sources, os, &context));
      });
}
