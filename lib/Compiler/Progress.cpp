#include "Progress.h"

#include "mlir/Pass/Pass.h"
#include "mlir/Pass/PassInstrumentation.h"
#include "nn/Support/Tool.h"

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

Progress::Progress(MLIRContext &context, Display display)
    : eraser(&context, [this](Diagnostic &) {
        std::lock_guard lock(mutex);
        eraseLine();
        // The next handler prints it.
        return failure();
      }) {
  setStage("import");
  if (display == Display::Lines ||
      (display == Display::Terminal && llvm::errs().is_displayed()))
    painter = std::thread([this, display] { showUntilDone(display); });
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
  setActivity(name);
}

void Progress::follow(PassManager &pm) {
  pm.addInstrumentation(std::make_unique<StageSetter>(*this));
}

void Progress::showUntilDone(Display display) {
  std::unique_lock lock(mutex);
  auto hasEnded = [this] { return isDone; };
  for (int seconds = 1; !done.wait_for(lock, std::chrono::seconds(1), hasEnded);
       ++seconds) {
    eraseLine();
    isShown = display == Display::Terminal;
    ((isShown ? llvm::errs() : llvm::outs())
     << "compiling: " << seconds << " s, now " << stage
     << (isShown ? "" : "\n"))
        .flush();
  }
}

void Progress::eraseLine() {
  if (std::exchange(isShown, false))
    llvm::errs() << "\r\033[K";
}
