#ifndef NN_LIB_COMPILER_PROGRESS_H
#define NN_LIB_COMPILER_PROGRESS_H

#include "mlir/Pass/PassManager.h"

#include <condition_variable>
#include <thread>

namespace nn {

/// While it lives, a compile that has taken a second shows its stage and time
/// every second. A lack of memory names the stage.
class Progress {
public:
  enum class Display {
    None,
    /// One line of standard error, if that is a terminal.
    Terminal,
    /// Lines of standard output, for a program that shows them itself.
    Lines
  };

  Progress(mlir::MLIRContext &context, Display display);
  ~Progress();

  void setStage(llvm::StringRef name);
  /// Makes each pass a stage.
  void follow(mlir::PassManager &pm);

private:
  void showUntilDone(Display display);
  void eraseLine();

  std::mutex mutex;
  std::condition_variable done;
  std::string stage;
  bool isShown = false, isDone = false;
  mlir::ScopedDiagnosticHandler eraser;
  std::thread painter;
};

} // namespace nn

#endif // NN_LIB_COMPILER_PROGRESS_H
