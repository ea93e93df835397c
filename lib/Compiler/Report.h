#ifndef NN_COMPILER_REPORT_H
#define NN_COMPILER_REPORT_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/PassManager.h"
#include "llvm/Support/JSON.h"

#include <mutex>

namespace nn {

/// The page of `--report`.
class Report {
public:
  /// Asks the passes of `pm` for their notes. This must outlive its run.
  void follow(mlir::PassManager &pm, mlir::ModuleOp module);
  /// After the run.
  std::string write(mlir::ModuleOp module, llvm::StringRef title);

private:
  std::mutex mutex;
  /// By the region's name.
  llvm::json::Object scratch;
};

} // namespace nn

#endif // NN_COMPILER_REPORT_H
