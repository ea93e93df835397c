#ifndef NN_RUNTIME_EXECUTION_LAUNCHER_H
#define NN_RUNTIME_EXECUTION_LAUNCHER_H

#include "PlanChooser.h"

namespace nn::runtime {

/// Runs a plan, and answers each failure with the lowest rung of the fallback
/// ladder that can still give the right outputs.
class Launcher {
public:
  Launcher(const Compilation &compilation, Tensors &tensors, Report &report);

  /// `burst` has an endpoint for each device, or is empty.
  nn_status run(std::span<Endpoint> burst, const BoundMemories &memories);

  void setLoopTimeout(uint64_t nanoseconds) { cpu.setLoopTimeout(nanoseconds); }
  void setProfiler(nn_profile_callback callback, void *user) {
    cpu.setProfiler(callback, user);
  }
  /// As `setFault`, for the execution's entry.
  nn_status injectFault(nn_fault fault, uint32_t step);
  void clearFaults();

  uint64_t timeout = 0; ///< In nanoseconds, for each run; zero is none.
  RunTerms terms;

private:
  nn_status beginPlan(const BoundMemories &memories);
  nn_status climbLadder();
  nn_status runBlock(const nn_block &block);
  nn_status runStep(uint32_t step);
  nn_status runWholeModelOnCpu(nn_status failure);
  /// As the compilation's, but also empty if nothing would be different.
  const char *whyNoFallback(uint32_t step, nn_status failure) const;
  nn_status giveUp(nn_status failure, const char *obstacle) const;

  /// Null if the step is to run on the CPU.
  Lane *admit(uint32_t step);
  void startWave(uint32_t first, uint32_t end);
  /// On the CPU if `lane` is null.
  nn_status attempt(uint32_t step, Lane *lane);
  nn_status dispatch(uint32_t step, Lane *lane);
  nn_status setUp(uint32_t step, bool isOnDevice);
  /// Null unless the step is for a device that is switched on.
  Lane *laneOf(uint32_t step) const {
    return model.steps[step].isForDevice()
               ? lanes[model.steps[step].device].get()
               : nullptr;
  }

  // In ControlSteps.cpp.
  nn_status runBranch(const Step &step);
  nn_status runLoop(const Step &step);
  nn_status assign(uint32_t slot, uint32_t source);
  bool isSet(uint32_t condition) const;

  const Compilation &compilation;
  const ModelTables &model;
  Tensors &tensors;
  Report &report;
  CpuRunner cpu;
  Lanes lanes;
  PlanChooser chooser;
  std::vector<uint8_t> faultByStep;
  bool hasFaults = false;

  // Of the current run.
  std::vector<Lane *> planLanes;
  bool isAllOnCpu = false;
  /// The innermost one whose failure has ended the pass over the plan.
  std::optional<uint32_t> failedStep;
};

} // namespace nn::runtime

#endif // NN_RUNTIME_EXECUTION_LAUNCHER_H
