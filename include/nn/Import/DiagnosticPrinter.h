#ifndef NN_IMPORT_DIAGNOSTICPRINTER_H
#define NN_IMPORT_DIAGNOSTICPRINTER_H

#include "mlir/IR/Diagnostics.h"

namespace nn {

/// While it lives, diagnostics about a model go to standard error as
///
///     model.tflite: error: node 'head/conv': ...
///
/// or, if they point into a text file, as `model.mlir:3:8: error: ...`.
class DiagnosticPrinter : public mlir::ScopedDiagnosticHandler {
public:
  DiagnosticPrinter(mlir::MLIRContext *context, llvm::StringRef modelPath);

private:
  void print(const mlir::Diagnostic &diagnostic) const;

  std::string modelPath;
};

} // namespace nn

#endif // NN_IMPORT_DIAGNOSTICPRINTER_H
