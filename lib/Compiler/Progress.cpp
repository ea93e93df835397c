#include "Progress.h"

#include "mlir/Pass/Pass.h"
#include "mlir/Pass/PassInstrumentation.h"

using namespace mlir;
using namespace nn;

namespace {
struct StageSetter : PassInstrumentation {
  explicit StageSetter(Progress &progress) : progress(progress) {}
  void runBeforePass(Pass *pass, Operation *) override {
    if (!pass->getArgument().empty())
      progress.setStage(pass->getArgument());
  }
  Progress &progress;
};
} // namespace

Progress::Progress(MLIRContext &context, bool isWanted)
    : eraser(&context, [this](Diagnostic &) {
        std::lock_guard lock(mutex);
        eraseLine();
        // The next handler prints it.
        return failure();
      }) {
  if (isWanted && llvm::errs().is_displayed())
    painter = std::thread([this] { showUntilDone(); });
}

Progress::~Progress() {
  if (!painter.joinable())
    return;
  {
    std::lock_guard lock(mutex);
    isDone = true;
    eraseLine();
  }
  done.notify_one();
  painter.join();
}

void Progress::setStage(StringRef name) {
  std::lock_guard lock(mutex);
  stage = name;
}

void Progress::follow(PassManager &pm) {
  pm.addInstrumentation(std::make_unique<StageSetter>(*this));
}

void Progress::showUntilDone() {
  std::unique_lock lock(mutex);
  auto hasEnded = [this] { return isDone; };
  for (int seconds = 1; !done.wait_for(lock, std::chrono::seconds(1), hasEnded);
       ++seconds) {
    eraseLine();
    llvm::errs() << "compiling: " << seconds << " s, now " << stage;
    isShown = true;
  }
}

void Progress::eraseLine() {
  if (std::exchange(isShown, false))
    llvm::errs() << "\r\033[K";
}
