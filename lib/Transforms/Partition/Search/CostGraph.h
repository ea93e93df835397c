// A model and its devices as plain numbers, and what a plan for them costs.
// Costs are microseconds, or the energy that the CPU uses in one.
#ifndef NN_TRANSFORMS_PARTITION_SEARCH_COSTGRAPH_H
#define NN_TRANSFORMS_PARTITION_SEARCH_COSTGRAPH_H

#include "WaveFormer.h"

#include <algorithm>
#include <cmath>
#include <compare>
#include <span>
#include <vector>

namespace nn {

struct CostGraph {
  struct Device {
    double launch = 0;
    double perByte = 0;
    double memoryBytes = INFINITY;
  };
  struct Tensor {
    double bytes = 0;
    /// -1 for an input of the model.
    int producer = -1;
    bool isOutput = false;
    std::vector<int> readers = {};
  };
  struct Op {
    /// On each device. It is infinite where the op may not run.
    std::vector<double> costs;
    /// Each tensor once. Constants are not tensors.
    std::vector<int> reads = {};
    double weightBytes = 0;
    /// Of the tensors that it reads and writes.
    double workingBytes = 0;

    bool mayRunOn(int device) const { return std::isfinite(costs[device]); }
    /// For forming waves. An overlap that was not needed costs little, so a
    /// device's claim to be quicker than the CPU is not believed.
    double getLongestTime(int device) const {
      return std::max(costs[device],
                      std::isfinite(costs.back()) ? costs.back() : 0);
    }
  };

  /// Ops are added after those that they read from.
  void add(Op op);
  int getCpu() const { return static_cast<int>(devices.size()) - 1; }
  std::vector<double> getLaunches() const;

  /// The CPU is last.
  std::vector<Device> devices;
  std::vector<Tensor> tensors;
  std::vector<Op> ops;
  /// Whether steps that run at once cost only what the dearest does.
  bool isTime = false;
};

/// A device for each op.
using Plan = std::vector<int>;

/// Any plan that fits the devices' memory is better than any that does not.
struct PlanCost {
  double excessBytes = 0;
  double total = 0;
  auto operator<=>(const PlanCost &) const = default;
};

struct StepCost {
  int device = 0;
  double total = 0;
  double bytesMoved = 0;
};

/// It keeps its memory between plans, since a search tries many.
class CostEvaluator {
public:
  explicit CostEvaluator(const CostGraph &graph);

  PlanCost evaluate(const Plan &plan);
  /// For steps that were formed elsewhere.
  PlanCost evaluate(const Plan &plan, std::span<const int> stepOfOp,
                    const std::vector<bool> &overlaps);

  // Both describe the last plan.
  std::vector<int> stepOf;
  std::vector<StepCost> steps;

private:
  PlanCost sumCosts(const Plan &plan, const std::vector<bool> &overlaps);
  void addCopyCosts(const CostGraph::Tensor &tensor, const Plan &plan);

  const CostGraph &graph;
  StepFormer former;
  WaveFormer waves;
  std::vector<int> firstReader;
  std::vector<double> heldBytes, workingBytes, times;
};

/// The cheapest plan that a bounded search finds. Each op must be able to run
/// somewhere. The result depends on nothing but the graph.
Plan searchPlan(const CostGraph &graph);

} // namespace nn

#endif // NN_TRANSFORMS_PARTITION_SEARCH_COSTGRAPH_H
