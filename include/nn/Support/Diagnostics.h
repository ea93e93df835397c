#ifndef NN_SUPPORT_DIAGNOSTICS_H
#define NN_SUPPORT_DIAGNOSTICS_H

#include "mlir/IR/Diagnostics.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/StringMap.h"

namespace nn {

/// "node 'conv1'" for an imported op, "line 7" for a parsed one, or else empty.
std::string describeNode(mlir::Location loc);

/// Names come from the model, and must not break a line or steer a terminal.
std::string toOneLine(std::string text);

/// While it lives, diagnostics go to standard error in the form
/// `model.tflite: error: node 'conv1': ...`. Errors wait for its end, where
/// those that differ only in their nodes become one, with a count.
class DiagnosticPrinter : public mlir::ScopedDiagnosticHandler {
public:
  /// `file` is blamed where a location names none.
  DiagnosticPrinter(mlir::MLIRContext *context, std::string file);
  ~DiagnosticPrinter();

private:
  struct Error {
    std::string line, notes;
    llvm::SmallDenseSet<mlir::Location, 1> nodes;
  };

  std::vector<Error> errors;
  llvm::StringMap<size_t> indexByText;
};

} // namespace nn

#endif // NN_SUPPORT_DIAGNOSTICS_H
