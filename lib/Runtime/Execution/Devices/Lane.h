#ifndef NN_RUNTIME_EXECUTION_DEVICES_LANE_H
#define NN_RUNTIME_EXECUTION_DEVICES_LANE_H

#include "DeviceRunner.h"
#include "ResultChecker.h"
#include "Runtime/Execution/Lanes.h"

namespace nn::runtime {

/// What holds for all lanes in a run.
struct LaneTerms {
  const RunTerms &run;
  /// An endpoint for each device, or none.
  std::span<Endpoint> burst;
  /// For a device to be prepared. If not, another plan serves meanwhile.
  bool mayWait = true;
};

/// One device's part in an execution. It launches one step at a time, with its
/// deadline and its check, here or beside the steps of other lanes.
class Lane {
public:
  Lane(const DeviceCompilation &compilation, uint32_t device, Tensors &tensors,
       CpuRunner &cpu, Report &report, const LaneTerms &terms);

  /// Only the first call in a run counts.
  void beginRun();
  void endRun();

  /// The step's outputs must have their sizes. Unless this fails, `finish` or
  /// `abandon` follows.
  nn_status start(uint32_t step, nn_fault fault, bool overlaps);
  bool hasStarted() const { return isInFlight; }
  nn_status finish();
  /// Waits until the device has stopped using the execution's memory.
  void abandon();

  DeviceRunner runner;
  ResultChecker checker;

private:
  /// It may run on the worker.
  void launch();
  nn_status launchWithAdaptiveTimeout(AdaptiveTimeout &adaptive);
  /// Null unless the step's limit follows from what it should take.
  AdaptiveTimeout *findAdaptiveTimeout() const;
  bool mayFallBack() const {
    return !compilation.whyNoFallback(step, NN_DEADLINE_MISSED);
  }
  int64_t findDeadline() const;

  const DeviceCompilation &compilation;
  uint32_t device;
  Tensors &tensors;
  CpuRunner &cpu;
  Report &report;
  const LaneTerms &terms;
  bool hasBegunRun = false;

  // Of the step in flight.
  bool isInFlight = false;
  uint32_t step = 0;
  StepCall call;
  ResultChecker::Check check;
  int64_t startTime = 0, endTime = 0;
  nn_status status = NN_OK;
  char error[errorCapacity] = "";

  Worker worker; ///< Last, so that it ends first.
};

/// By device, and null for one that is switched off.
using LaneList = std::vector<std::unique_ptr<Lane>>;

} // namespace nn::runtime

#endif // NN_RUNTIME_EXECUTION_DEVICES_LANE_H
