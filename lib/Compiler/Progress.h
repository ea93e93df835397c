#ifndef NN_LIB_COMPILER_PROGRESS_H
#define NN_LIB_COMPILER_PROGRESS_H

#include "mlir/Pass/PassManager.h"

#include <condition_variable>
#include <thread>

namespace nn {

/// While it lives, a compile that has taken a second shows its stage and time
/// on one line of standard error, if that is a terminal.
class Progress {
public:
  Progress(mlir::MLIRContext &context, bool isWanted);
  ~Progress();

  void setStage(llvm::StringRef name);
  /// Makes each pass a stage.
  void follow(mlir::PassManager &pm);

private:
  void showUntilDone();
  void eraseLine();

  std::mutex mutex;
  std::condition_variable done;
  std::string stage = "import";
  bool isShown = false, isDone = false;
  mlir::ScopedDiagnosticHandler eraser;
  std::thread painter;
};

} // namespace nn

#endif // NN_LIB_COMPILER_PROGRESS_H
