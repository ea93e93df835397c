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

static std::string format(const Diagnostic &diagnostic, StringRef file) {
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
  return nn::toOneLine(text);
}

nn::DiagnosticPrinter::DiagnosticPrinter(MLIRContext *context, std::string file)
    : ScopedDiagnosticHandler(context) {
  context->printOpOnDiagnostic(false);
  setHandler([this, file = std::move(file)](Diagnostic &diagnostic) {
    std::string line = format(diagnostic, file), notes;
    for (const Diagnostic &note : diagnostic.getNotes())
      notes += format(note, file) + "\n";
    if (diagnostic.getSeverity() != DiagnosticSeverity::Error) {
      llvm::errs() << line << "\n" << notes;
      return;
    }
    auto node = diagnostic.getLocation()->findInstanceOf<NameLoc>();
    size_t index =
        node ? indexByText.try_emplace(diagnostic.str(), errors.size())
                   .first->second
             : errors.size();
    if (index == errors.size())
      errors.push_back({line, notes, {}});
    errors[index].nodes.insert(diagnostic.getLocation());
  });
}

nn::DiagnosticPrinter::~DiagnosticPrinter() {
  for (const Error &error : errors) {
    llvm::errs() << error.line;
    if (error.nodes.size() > 1)
      llvm::errs() << " (the first of " << error.nodes.size() << " nodes)";
    llvm::errs() << "\n" << error.notes;
  }
}
