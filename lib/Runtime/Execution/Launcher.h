#ifndef NN_RUNTIME_EXECUTION_LAUNCHER_H
#define NN_RUNTIME_EXECUTION_LAUNCHER_H

#include "CpuRunner.h"
#include "DeviceRunner.h"
#include "Report.h"
#include "ResultChecker.h"
#include "StepCursor.h"

namespace nn::runtime {

/// Runs the schedule, and answers each failure with the lowest rung of the
/// fallback ladder that can still give the right outputs.
class Launcher {
public:
  Launcher(const Compilation &compilation, Tensors &tensors, Report &report);

  /// `burst` has an endpoint for each device, or is empty.
  nn_status run(std::span<Endpoint> burst, const BoundMemories &memories);

  void setLoopTimeout(uint64_t nanoseconds) { cpu.setLoopTimeout(nanoseconds); }
  void setProfiler(nn_profile_callback callback, void *user) {
    cpu.setProfiler(callback, user);
  }
  /// An nn_fault for each step.
  std::span<uint8_t> faults() { return faultByStep; }

  uint64_t timeout = 0; ///< In nanoseconds, for each run; zero is none.
  bool isTimed = false;

private:
  int64_t deadlineOf(uint32_t step) const;
  nn_status climbLadder();
  nn_status runWholeModelOnCpu(uint32_t failedStep, nn_status failure);
  bool mayFallBack(uint32_t step, nn_status failure) const;
  nn_status giveUp(uint32_t step, nn_status failure,
                   const char *obstacle = nullptr) const;

  nn_status attempt(Launch launch);
  nn_status dispatch(Launch launch);
  nn_status runOnDevice(uint32_t step, DeviceRunner &device);
  /// Null unless the step's limit follows from what it should take.
  AdaptiveTimeout *adaptiveTimeoutOf(uint32_t step) const;
  nn_status launchWithAdaptiveTimeout(uint32_t step, StepCall &call,
                                      const ResultChecker::Check &check);
  /// Null unless the step is for a device that is switched on.
  DeviceRunner *deviceOf(uint32_t step) const { return runnerByStep[step]; }

  const Compilation &compilation;
  const ModelTables &model;
  Tensors &tensors;
  Report &report;
  CpuRunner cpu;
  ResultChecker checker;
  std::vector<std::unique_ptr<DeviceRunner>> devices; ///< Null where unused.
  std::vector<DeviceRunner *> runnerByStep;
  std::vector<uint8_t> faultByStep;
  int64_t runDeadline = never;
};

} // namespace nn::runtime

#endif // NN_RUNTIME_EXECUTION_LAUNCHER_H
