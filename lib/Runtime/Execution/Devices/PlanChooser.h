#ifndef NN_RUNTIME_EXECUTION_DEVICES_PLANCHOOSER_H
#define NN_RUNTIME_EXECUTION_DEVICES_PLANCHOOSER_H

#include "Lane.h"

namespace nn::runtime {

/// Gives each run the best plan whose devices are ready: by the compiler's
/// order, or by the times that it measures.
class PlanChooser {
public:
  PlanChooser(const DeviceCompilation &compilation, const Tensors &tensors,
              const LaneList &lanes, Report &report, LaneTerms &terms)
      : compilation(compilation), tensors(tensors), lanes(lanes),
        report(report), terms(terms), isStarting(lanes.size()) {}

  /// Gives the plan's index. The run has begun on its lanes afterwards.
  uint32_t choose(bool mayGoByTime);
  void recordTime(nn_status outcome);

private:
  /// Whether any of the entry's devices is.
  bool findStarting(const Entry &entry);
  bool isReady(const Plan &plan);

  const DeviceCompilation &compilation;
  const Tensors &tensors;
  const LaneList &lanes;
  Report &report;
  LaneTerms &terms;
  /// By device, as the run began. A start may end at any moment.
  std::vector<uint8_t> isStarting;
  PlanRace *race = nullptr; ///< Null unless the run is timed for it.
  int64_t start = 0;
};

} // namespace nn::runtime

#endif // NN_RUNTIME_EXECUTION_DEVICES_PLANCHOOSER_H
