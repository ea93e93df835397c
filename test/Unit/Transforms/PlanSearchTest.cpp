#include "Transforms/Partition/Search/CostGraph.h"

#include <algorithm>
#include <gtest/gtest.h>
#include <random>

using namespace nn;

constexpr double never = INFINITY;

/// Three devices and the CPU. Ops, copies and launches are of like cost, which
/// makes the choice hard.
static CostGraph makeRandomGraph(unsigned seed, int opCount) {
  std::mt19937 random(seed);
  auto spread = [&](double low, double high) {
    return low * std::pow(high / low, double(random()) / std::mt19937::max());
  };
  CostGraph graph;
  for (int device = 0; device < 3; ++device)
    graph.devices.push_back({spread(2, 100), spread(1e-5, 1e-3),
                             random() % 4 == 0 ? spread(3e5, 3e6) : never});
  graph.devices.emplace_back();
  graph.tensors.push_back({spread(1e3, 3e5)});
  for (int index = 0; index < opCount; ++index) {
    CostGraph::Op op;
    double time = spread(5, 500);
    for (int device = 0; device < 3; ++device)
      op.costs.push_back(random() % 3 == 0 ? never : time * spread(0.1, 1.5));
    op.costs.push_back(time);
    for (unsigned reads = 1 + random() % 2; reads > 0; --reads) {
      int read = index - static_cast<int>(random() % std::min(index + 1, 4));
      if (!std::ranges::count(op.reads, read))
        op.reads.push_back(read);
    }
    op.weightBytes = spread(1e3, 3e5);
    graph.add(op);
    graph.tensors.push_back({spread(1e3, 3e5), index});
  }
  for (CostGraph::Tensor &tensor : graph.tensors)
    tensor.isOutput = tensor.readers.empty();
  return graph;
}

static PlanCost searchExhaustively(const CostGraph &graph) {
  CostEvaluator evaluator(graph);
  PlanCost best{never, never};
  Plan plan(graph.ops.size());
  // Ops alone cost no more than the plan, so that prunes nothing better.
  auto choose = [&](auto &self, size_t op, double opsAlone) -> void {
    if (best.excessBytes == 0 && opsAlone >= best.total)
      return;
    if (op == plan.size()) {
      best = std::min(best, evaluator.evaluate(plan));
      return;
    }
    for (plan[op] = graph.getCpu(); plan[op] >= 0; --plan[op])
      if (graph.ops[op].mayRunOn(plan[op]))
        self(self, op + 1, opsAlone + graph.ops[op].costs[plan[op]]);
  };
  choose(choose, 0, 0);
  return best;
}

TEST(PlanSearch, IsNearTheBestOfAllPlans) {
  constexpr unsigned graphs = 90;
  double excess = 0;
  for (unsigned seed = 0; seed < graphs; ++seed) {
    CostGraph graph = makeRandomGraph(seed, 4 + seed % 9);
    PlanCost found = CostEvaluator(graph).evaluate(searchPlan(graph));
    EXPECT_EQ(found.excessBytes, 0) << "seed " << seed;
    excess += found.total / searchExhaustively(graph).total - 1;
  }
  RecordProperty("mean_excess", std::to_string(excess / graphs));
  EXPECT_LT(excess / graphs, 0.02);
}

TEST(PlanSearch, BeatsTheCpuOnALargeGraph) {
  CostGraph graph = makeRandomGraph(1, 10000);
  CostEvaluator evaluator(graph);
  PlanCost found = evaluator.evaluate(searchPlan(graph));
  EXPECT_EQ(found.excessBytes, 0);
  EXPECT_LT(found.total, evaluator.evaluate(Plan(10000, graph.getCpu())).total);
}

TEST(CostEvaluator, CountsLaunchesCopiesAndMemory) {
  // The input feeds ops 0 and 2, and each op the next.
  CostGraph graph{.devices = {{10, 0.5, 100}, {20, 0.25}, {}},
                  .tensors = {{8}, {16, 0}, {32, 1}, {64, 2, true}},
                  .ops = {}};
  graph.add({{1, 2, 3}, {0}, 50});
  graph.add({{100, 200, 300}, {1}});
  graph.add({{1000, 2000, 3000}, {0, 2}});
  CostEvaluator evaluator(graph);
  EXPECT_EQ(evaluator.evaluate({2, 2, 2}), (PlanCost{0, 3303}));
  EXPECT_EQ(evaluator.evaluate({0, 0, 0}),
            (PlanCost{50 + 8 + 64 - 100, 1101 + 10 + (8 + 64) * 0.5}));
  // The input is copied to its device once, and others go through the CPU.
  EXPECT_EQ(evaluator.evaluate({0, 1, 0}).total,
            1201 + 10 + 20 + 10 + (8 + 16 + 32 + 64) * 0.5 + (16 + 32) * 0.25);
  ASSERT_EQ(evaluator.steps.size(), 3U);
  EXPECT_EQ(evaluator.steps[2].bytesMoved, 32 + 64);
}

TEST(PlanSearch, GivesOneOfTwoEqualBranchesToADeviceThatIsNoFaster) {
  // A stem, two branches and their sum.
  CostGraph graph{.devices = {{10}, {}},
                  .tensors = {{8}, {8, 0}, {8, 1}, {8, 2}, {8, 3, true}},
                  .ops = {},
                  .isTime = true};
  graph.add({{never, 100}, {0}});
  graph.add({{never, 5000}, {1}});
  graph.add({{5000, 5000}, {1}});
  graph.add({{never, 1}, {2, 3}});
  Plan plan = searchPlan(graph);
  EXPECT_EQ(plan, (Plan{1, 1, 0, 1}));
  EXPECT_EQ(CostEvaluator(graph).evaluate(plan).total,
            100 + 5010 + kHandOffMicroseconds + 1);
  graph.isTime = false;
  EXPECT_EQ(searchPlan(graph), (Plan{1, 1, 1, 1}));
}

TEST(WaveFormer, KeepsEachOpAfterTheWavesThatItReads) {
  size_t overlapCount = 0;
  for (unsigned seed = 0; seed < 300; ++seed) {
    CostGraph graph = makeRandomGraph(seed, 30);
    std::mt19937 random(seed);
    Plan plan;
    std::vector<double> times;
    Successors successors;
    for (size_t op = 0; op < graph.ops.size(); ++op) {
      plan.push_back(static_cast<int>(random() % 4));
      times.push_back(double(random() % 1000));
      successors.push_back(graph.tensors[op + 1].readers);
    }
    StepFormer steps(successors);
    steps.form(plan);
    WaveFormer waves(graph.getLaunches());
    waves.form(steps, plan, times);

    std::vector<int> waveOf, placeOf(plan.size());
    for (bool overlaps : waves.overlaps)
      waveOf.push_back(overlaps ? waveOf.back()
                                : static_cast<int>(waveOf.size()));
    for (int place = 0; int op : steps.order)
      placeOf[op] = place++;
    overlapCount += std::ranges::count(waves.overlaps, true);
    for (size_t op = 0; op < plan.size(); ++op) {
      int step = steps.stepOf[op];
      EXPECT_FALSE(waves.overlaps[step] && plan[op] == graph.getCpu());
      for (int next : successors[op])
        EXPECT_TRUE(steps.stepOf[next] == step
                        ? placeOf[op] < placeOf[next]
                        : waveOf[step] < waveOf[steps.stepOf[next]])
            << "seed " << seed;
      for (size_t other = 0; other < op; ++other)
        if (waveOf[steps.stepOf[other]] == waveOf[step])
          EXPECT_EQ(steps.stepOf[other] == step, plan[other] == plan[op]);
    }
  }
  EXPECT_GT(overlapCount, 300U);
}
