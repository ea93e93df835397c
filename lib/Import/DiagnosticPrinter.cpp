#include "nn/Import/DiagnosticPrinter.h"

using namespace mlir;
using namespace nn;

DiagnosticPrinter::DiagnosticPrinter(MLIRContext *context, StringRef modelPath)
    : ScopedDiagnosticHandler(context), modelPath(modelPath) {
  context->printOpOnDiagnostic(false);
  setHandler([this](Diagnostic &diagnostic) {
    print(diagnostic);
    for (const Diagnostic &note : diagnostic.getNotes())
      print(note);
    return success();
  });
}

static StringRef getName(DiagnosticSeverity severity) {
  switch (severity) {
  case DiagnosticSeverity::Error:
    return "error";
  case DiagnosticSeverity::Warning:
    return "warning";
  case DiagnosticSeverity::Remark:
    return "remark";
  case DiagnosticSeverity::Note:
    return "note";
  }
  llvm_unreachable("unknown severity");
}

void DiagnosticPrinter::print(const Diagnostic &diagnostic) const {
  LocationAttr location = diagnostic.getLocation();
  std::string line = modelPath;
  if (auto text = location.findInstanceOf<FileLineColLoc>())
    line = llvm::formatv("{0}:{1}:{2}", text.getFilename().getValue(),
                         text.getLine(), text.getColumn());
  line += (": " + getName(diagnostic.getSeverity()) + ": ").str();
  if (auto node = location.findInstanceOf<NameLoc>())
    line += "node '" + node.getName().str() + "': ";
  line += diagnostic.str();
  // Names come from the model, and must not break the line or steer a terminal.
  std::ranges::replace_if(line, [](unsigned char c) { return c < ' '; }, '?');
  llvm::errs() << line << "\n";
}
