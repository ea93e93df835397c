#include "StepFormer.h"

#include <algorithm>

using namespace nn;

std::vector<int> nn::countPredecessors(const Successors &successors) {
  std::vector<int> counts(successors.size());
  for (const std::vector<int> &own : successors)
    for (int successor : own)
      ++counts[successor];
  return counts;
}

StepFormer::StepFormer(Successors successors, std::vector<bool> isAlone)
    : stepOf(successors.size()), successors(std::move(successors)),
      isAlone(std::move(isAlone)),
      predecessors(countPredecessors(this->successors)) {
  this->isAlone.resize(stepOf.size());
}

void StepFormer::form(std::span<const int> deviceOfOp) {
  order.clear();
  missing = predecessors;
  queues.resize(
      std::max<size_t>(queues.size(), std::ranges::max(deviceOfOp) + 1));
  for (Queue &queue : queues) {
    queue.ops.clear();
    queue.next = 0;
  }
  for (int op = 0; op < std::ssize(deviceOfOp); ++op)
    if (missing[op] == 0)
      queues[deviceOfOp[op]].ops.push_back(op);

  for (int step = 0;; ++step) {
    auto queue =
        std::find_if_not(queues.rbegin(), queues.rend(),
                         [](const Queue &each) { return each.isEmpty(); });
    if (queue == queues.rend())
      return;
    do {
      int op = queue->ops[queue->next++];
      order.push_back(op);
      stepOf[op] = step;
      for (int successor : successors[op])
        if (--missing[successor] == 0)
          queues[deviceOfOp[successor]].ops.push_back(successor);
    } while (!queue->isEmpty() && !isAlone[order.back()] &&
             !isAlone[queue->ops[queue->next]]);
  }
}
