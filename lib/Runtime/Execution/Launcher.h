#ifndef NN_RUNTIME_EXECUTION_LAUNCHER_H
#define NN_RUNTIME_EXECUTION_LAUNCHER_H

#include "Lanes.h"

namespace nn::runtime {

/// Runs a plan, and answers each failure with the lowest rung of the fallback
/// ladder that can still give the right outputs.
class Launcher : private RunParts {
public:
  Launcher(const Compilation &compilation, const RunParts &parts, Lanes &lanes)
      : RunParts(parts), compilation(compilation), model(compilation.model()),
        lanes(lanes) {}

  /// Only once.
  nn_status run();

private:
  nn_status climbLadder();
  nn_status runBlock(const nn_block &block);
  nn_status runStep(uint32_t step);
  nn_status runWholeModelOnCpu(nn_status failure);
  /// As the compilation's, but also empty if nothing would be different.
  const char *whyNoFallback(uint32_t step, nn_status failure) const;
  nn_status giveUp(nn_status failure, const char *obstacle) const;

  /// False if the step is to run on the CPU.
  bool admit(uint32_t step);
  void startWave(uint32_t first, uint32_t end);
  nn_status attempt(uint32_t step, bool isOnDevice);
  nn_status dispatch(uint32_t step, bool isOnDevice);
  nn_status setUp(uint32_t step, bool isOnDevice);

  // In ControlSteps.cpp.
  nn_status runBranch(const Step &step);
  nn_status runLoop(const Step &step);
  nn_status assign(uint32_t slot, uint32_t source);
  bool isSet(uint32_t condition) const;

  const Compilation &compilation;
  const ModelTables &model;
  Lanes &lanes;
  bool isAllOnCpu = false;
  /// The innermost one whose failure has ended the pass over the plan.
  std::optional<uint32_t> failedStep;
};

} // namespace nn::runtime

#endif // NN_RUNTIME_EXECUTION_LAUNCHER_H
