// Steps that need nothing from each other may run at once on their devices, as
// a wave. Android's steps seldom can, since each takes all that is ready. So
// they are cut where that frees enough work.

#ifndef NN_TRANSFORMS_PARTITION_SEARCH_WAVEFORMER_H
#define NN_TRANSFORMS_PARTITION_SEARCH_WAVEFORMER_H

#include "StepFormer.h"

namespace nn {

/// For waking a thread, and being woken by it.
constexpr double kHandOffMicroseconds = 50;

/// It keeps its memory between calls, since a search makes many.
class WaveFormer {
public:
  /// Each device's time to launch a step. The CPU is last.
  explicit WaveFormer(std::vector<double> launches)
      : launches(std::move(launches)) {}

  /// Changes the steps that `former` has formed. The step of an op whose time
  /// is negative overlaps no other.
  void form(StepFormer &former, std::span<const int> deviceOfOp,
            std::span<const double> timeOfOp);

  /// For each step, whether it starts with the one before.
  std::vector<bool> overlaps;

private:
  /// A range of the ops' order.
  struct Step {
    int begin, end, device;
    bool overlaps = false;
  };

  double getTime(int begin, int end) const;
  int findCut(const Step &next);
  void add(Step next);

  std::vector<double> launches;
  std::span<int> order;
  std::span<const double> times;
  std::vector<Step> steps;
  /// The first step of the last wave.
  size_t wave = 0;
  /// For each op, the last place before its step that it needs.
  std::vector<int> needed;
  /// A step's ops, in some other order.
  std::vector<int> spare;
};

} // namespace nn

#endif // NN_TRANSFORMS_PARTITION_SEARCH_WAVEFORMER_H
