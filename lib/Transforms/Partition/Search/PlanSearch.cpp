// A launch is paid for each step, not for each edge that is cut, so a minimum
// cut cannot see it. The search starts instead from the best way to cut the
// ops' order into runs, which is exact for a chain, and from the plain plans.
// It then moves steps and runs of ops for as long as the whole plan gains.

#include "CostGraph.h"

#include <algorithm>
#include <numeric>
#include <random>
#include <tuple>

using namespace nn;

/// How many times each of the two stages may look at an op.
constexpr int64_t kEffort = 4'000'000;
/// Random changes, each followed by more moves, which lead out of a local
/// optimum.
constexpr int kMaxPerturbations = 40;

/// Each op on `device` if it may run there, and else where it costs least.
static Plan prefer(const CostGraph &graph, int device) {
  Plan plan;
  for (const CostGraph::Op &op : graph.ops) {
    // The CPU wins a tie, and then the earliest.
    int best = std::ranges::min_element(op.costs) - op.costs.begin();
    if (op.costs.back() == op.costs[best])
      best = graph.getCpu();
    plan.push_back(device >= 0 && op.mayRunOn(device) ? device : best);
  }
  return plan;
}

static Plan cutIntoRuns(const CostGraph &graph) {
  int count = static_cast<int>(graph.ops.size());
  int64_t longest = kEffort / count / std::ssize(graph.devices) + 1;
  std::vector<double> written(count);
  for (const CostGraph::Tensor &tensor : graph.tensors)
    if (tensor.producer >= 0 && (tensor.isOutput || !tensor.readers.empty()))
      written[tensor.producer] += tensor.bytes;

  // The cheapest way to run the ops before each place, by its last run.
  struct Run {
    double cost = INFINITY;
    int begin = 0, device = 0;
  };
  std::vector<Run> best(count + 1);
  best[0].cost = 0;
  for (int begin = 0; begin < count; ++begin) {
    for (int device = graph.getCpu(); device >= 0; --device) {
      const CostGraph::Device &link = graph.devices[device];
      double cost = best[begin].cost + link.launch, weightBytes = 0;
      int64_t limit = std::min<int64_t>(count, begin + longest);
      for (int last = begin; last < limit; ++last) {
        const CostGraph::Op &op = graph.ops[last];
        weightBytes += op.weightBytes;
        if (!op.mayRunOn(device))
          break;
        double bytes = written[last];
        for (int read : op.reads) {
          const CostGraph::Tensor &tensor = graph.tensors[read];
          if (tensor.producer >= begin) {
            if (tensor.readers.back() == last && !tensor.isOutput)
              bytes -= tensor.bytes;
          } else if (*std::ranges::lower_bound(tensor.readers, begin) == last) {
            bytes += tensor.bytes;
          }
        }
        if (last > begin && weightBytes > link.memoryBytes)
          break;
        cost += op.costs[device] + bytes * link.perByte;
        if (cost < best[last + 1].cost)
          best[last + 1] = {cost, begin, device};
      }
    }
  }
  Plan plan(count);
  for (int end = count; end > 0; end = best[end].begin)
    std::fill(plan.begin() + best[end].begin, plan.begin() + end,
              best[end].device);
  return plan;
}

namespace {
class LocalSearch {
public:
  explicit LocalSearch(const CostGraph &graph)
      : graph(graph), evaluator(graph),
        count(static_cast<int>(graph.ops.size())) {}

  Plan run() {
    Plan perOp = prefer(graph, -1);
    std::vector<Plan> starts{perOp, cutIntoRuns(graph)};
    for (int device = graph.getCpu(); device >= 0; --device)
      starts.push_back(prefer(graph, device));
    std::ranges::sort(starts, {}, [&](const Plan &start) {
      return std::pair(evaluator.evaluate(start), start != perOp);
    });
    for (const Plan &start : starts)
      descend(start);

    std::minstd_rand random(1); // NOLINT(bugprone-random-generator-seed)
    for (int round = 0; round < kMaxPerturbations && effort < kEffort;
         ++round) {
      Plan start = best;
      for (int change = 0; change < 4; ++change) {
        int op = random() % count, device = random() % graph.devices.size();
        if (graph.ops[op].mayRunOn(device))
          start[op] = device;
      }
      descend(start);
    }
    return best;
  }

private:
  /// Rounding alone must not count as a gain.
  static bool gains(PlanCost next, PlanCost now) {
    next.total *= 1 + 1e-9;
    return next < now;
  }

  void descend(const Plan &start) {
    plan = start;
    cost = evaluator.evaluate(plan);
    while (moveSteps() || moveRuns()) {
    }
    if (best.empty() || gains(cost, bestCost))
      std::tie(best, bestCost) = std::pair(plan, cost);
  }

  /// Tries each device for those of `ops` that may run on it.
  bool move(std::span<const int> ops) {
    bool hasGained = false;
    for (int device = graph.getCpu(); device >= 0 && effort < kEffort;
         --device) {
      auto moves = [&](int op) {
        return plan[op] != device && graph.ops[op].mayRunOn(device);
      };
      if (std::ranges::none_of(ops, moves))
        continue;
      effort += count;
      trial = plan;
      for (int op : ops)
        if (moves(op))
          trial[op] = device;
      if (PlanCost next = evaluator.evaluate(trial); gains(next, cost)) {
        cost = next;
        plan.swap(trial);
        hasGained = true;
      }
    }
    return hasGained;
  }

  bool moveSteps() {
    evaluator.evaluate(plan);
    std::vector<std::vector<int>> steps(evaluator.steps.size());
    for (int op = 0; op < count; ++op)
      steps[evaluator.stepOf[op]].push_back(op);
    return std::ranges::count_if(steps, [&](const std::vector<int> &ops) {
             return move(ops);
           }) > 0;
  }

  /// Long runs come first, so that the effort's end costs least.
  bool moveRuns() {
    std::vector<int> order(count);
    std::iota(order.begin(), order.end(), 0);
    bool hasGained = false;
    for (int length = count; length > 0 && effort < kEffort; length /= 2)
      for (int first = 0; first + length <= count; first += (length + 1) / 2)
        hasGained |= move(std::span(order).subspan(first, length));
    return hasGained;
  }

  const CostGraph &graph;
  CostEvaluator evaluator;
  int count;
  int64_t effort = 0;
  Plan plan, trial, best;
  PlanCost cost, bestCost;
};
} // namespace

Plan nn::searchPlan(const CostGraph &graph) {
  if (graph.devices.size() == 1)
    return Plan(graph.ops.size(), 0);
  return LocalSearch(graph).run();
}
