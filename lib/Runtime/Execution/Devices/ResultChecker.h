#ifndef NN_RUNTIME_EXECUTION_DEVICES_RESULTCHECKER_H
#define NN_RUNTIME_EXECUTION_DEVICES_RESULTCHECKER_H

#include "DeviceRunner.h"
#include "ResultComparator.h"

namespace nn::runtime {

/// Decides which of an execution's device steps are compared with their CPU
/// versions, and keeps the score. A step is compared:
///
///  - until it has proved right in its session, and then on a sample of runs;
///  - on each new shape, until it has proved right on many;
///  - whenever it gives a NaN or an infinity;
///  - always, once it has been caught wrong or may have been.
class ResultChecker {
public:
  /// One step's check, from before its launch until after it.
  struct Check {
    DeviceRunner::Downloads downloads = DeviceRunner::Downloads::Needed;
    /// Of the CPU version. Zero unless that has run.
    int64_t cpuTime = 0;
    bool hasMatched = false;
    int64_t start = 0;
  };

  ResultChecker(const DeviceCompilation &compilation, Tensors &tensors,
                CpuRunner &cpu)
      : compilation(compilation), model(compilation.model()), tensors(tensors),
        comparator(compilation, tensors, cpu) {}

  void beginRun(const BoundMemories &memories) {
    runHash.reset();
    areGivenOnHost = std::ranges::all_of(
        std::span(memories).first(model.header.input_count),
        [](const auto &memory) { return !memory || memory->isOnHost; });
  }

  /// If a check is due, or the step's deadline `wantsCpuTime`, the CPU goes
  /// first.
  nn_status begin(uint32_t step, DeviceRunner &device, bool wantsCpuTime,
                  Check &check);
  /// After the device's success. The outputs stay the device's, so that a check
  /// that passes changes no result.
  nn_status finish(uint32_t step, DeviceRunner &device, Check &check);

private:
  nn_status findIfDue(uint32_t step, DeviceRunner &device, bool &isDue);
  nn_status runOnCpu(uint32_t step, DeviceRunner &device, Check &check);
  void recordMatch(uint32_t step, CheckHistory &history);
  uint64_t hashOfShapes(uint32_t step) const;
  uint64_t hashOf(std::span<const uint32_t> slots) const;
  /// Of the model's inputs and state, which is cheaper than each step's own.
  /// It says nothing of a step that has other inputs in each pass of a loop.
  std::optional<uint64_t> hashOfRun(uint32_t step);

  const DeviceCompilation &compilation;
  const ModelTables &model;
  Tensors &tensors;
  ResultComparator comparator;
  bool areGivenOnHost = true;
  std::optional<uint64_t> runHash;
};

} // namespace nn::runtime

#endif // NN_RUNTIME_EXECUTION_DEVICES_RESULTCHECKER_H
