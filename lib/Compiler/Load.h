// Imports a job's files, as the entries of one module.

#ifndef NN_COMPILER_LOAD_H
#define NN_COMPILER_LOAD_H

#include "mlir/IR/BuiltinOps.h"
#include "nn/Compiler/Compile.h"

namespace nn {

struct Source {
  /// From "PATH" or "ENTRY=PATH".
  static Source parse(const std::string &text);

  /// Empty if the user gave it no name.
  std::string entry;
  std::string path;
};

mlir::FailureOr<mlir::OwningOpRef<mlir::ModuleOp>>
load(llvm::ArrayRef<Source> sources, const CompileJob &job,
     mlir::MLIRContext &context);

} // namespace nn

#endif // NN_COMPILER_LOAD_H
