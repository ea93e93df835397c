#include "nn/Support/Diagnostics.h"

#include "mlir/IR/BuiltinAttributes.h"

using namespace mlir;

std::string nn::describeNode(Location loc) {
  if (auto name = loc->findInstanceOf<NameLoc>())
    return "node '" + name.getName().str() + "'";
  auto place = loc->findInstanceOf<FileLineColLoc>();
  return place && place.getLine() ? "line " + std::to_string(place.getLine())
                                  : "";
}

std::string nn::toOneLine(std::string text) {
  std::ranges::replace_if(text, [](unsigned char c) { return c < ' '; }, '?');
  return text;
}

static void print(const Diagnostic &diagnostic, StringRef file) {
  Location loc = diagnostic.getLocation();
  auto place = loc->findInstanceOf<FileLineColLoc>();
  std::string text;
  llvm::raw_string_ostream line(text);
  line << (place ? place.getFilename().getValue() : file);
  if (place && place.getLine())
    line << ":" << place.getLine() << ":" << place.getColumn();
  bool isError = diagnostic.getSeverity() == DiagnosticSeverity::Error;
  line << (isError ? ": error: " : ": note: ");
  if (loc->findInstanceOf<NameLoc>())
    line << nn::describeNode(loc) << ": ";
  line << diagnostic;
  llvm::errs() << nn::toOneLine(text) << "\n";
}

nn::DiagnosticPrinter::DiagnosticPrinter(MLIRContext *context, std::string file)
    : ScopedDiagnosticHandler(context) {
  context->printOpOnDiagnostic(false);
  setHandler([file = std::move(file)](Diagnostic &diagnostic) {
    print(diagnostic, file);
    for (const Diagnostic &note : diagnostic.getNotes())
      print(note, file);
  });
}
