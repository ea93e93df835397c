// Any bytes import to valid IR, or are refused with an error.

#include "mlir/IR/Verifier.h"
#include "nn/Import/ONNX.h"
#include "nn/Import/TFLite.h"

/// LLVM's and protobuf's libraries are not instrumented, so they would not undo
/// the poisoning that their inline functions do here.
extern "C" const char *__asan_default_options() {
  return "allow_user_poisoning=0:detect_container_overflow=0";
}

extern "C" int LLVMFuzzerTestOneInput(const char *data, size_t size) {
  mlir::MLIRContext context(mlir::MLIRContext::Threading::DISABLED);
  context.printOpOnDiagnostic(false);
  std::string errors;
  mlir::ScopedDiagnosticHandler handler(
      &context, [&](mlir::Diagnostic &error) { errors += error.str() + "\n"; });
  mlir::OwningOpRef<mlir::ModuleOp> module =
      nn::NN_IMPORT({{data, size}, "fuzzed"}, &context, {});
  if (!module && errors.empty())
    llvm::reportFatalInternalError("refused without a message");
  if (module && failed(mlir::verify(*module)))
    llvm::reportFatalInternalError("invalid IR: " + llvm::Twine(errors));
  return 0;
}
