// Forms steps as Android's NNAPI runtime does. Each device has a queue of the
// ops whose inputs are computed. The last device's queue that has any is
// drained into one step, and so on. The CPU is last, so its work comes early
// and the devices' steps grow large.

#ifndef NN_TRANSFORMS_PARTITION_SEARCH_STEPFORMER_H
#define NN_TRANSFORMS_PARTITION_SEARCH_STEPFORMER_H

#include <span>
#include <vector>

namespace nn {

/// For each op, those that wait for it: once for each thing that they wait for.
using Successors = std::vector<std::vector<int>>;

/// The number of times that each op is a successor.
std::vector<int> countPredecessors(const Successors &successors);

/// It keeps its memory between calls, since a search makes many.
class StepFormer {
public:
  /// An op that `isAlone` is a step of its own.
  explicit StepFormer(Successors successors, std::vector<bool> isAlone = {});

  void form(std::span<const int> deviceOfOp);

  // Both describe the last call.
  std::vector<int> stepOf;
  /// The ops, as they run.
  std::vector<int> order;

  const Successors successors;

private:
  struct Queue {
    bool isEmpty() const { return next == ops.size(); }

    std::vector<int> ops;
    size_t next = 0;
  };

  std::vector<bool> isAlone;
  std::vector<int> predecessors, missing;
  std::vector<Queue> queues;
};

} // namespace nn

#endif // NN_TRANSFORMS_PARTITION_SEARCH_STEPFORMER_H
