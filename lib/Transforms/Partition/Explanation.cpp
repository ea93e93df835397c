#include "Explanation.h"

#include "CostModel.h"

#include "Dependencies.h"
#include "nn/Devices/Capabilities.h"
#include "nn/Dialect/Shape/Estimate.h"
#include "nn/Support/Diagnostics.h"
#include "nn/Support/Notes.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace nn;
using llvm::formatv;

/// What moving one op to a device that is quicker at it would do to the plan.
static std::string describeMove(CostEvaluator &evaluator, Plan &plan, int op,
                                int device, PlanCost now, bool savesPower) {
  llvm::SaveAndRestore moved(plan[op], device);
  PlanCost then = evaluator.evaluate(plan);
  if (then.excessBytes > now.excessBytes)
    return ", but has no memory left for it";
  if (then.total < now.total)
    return ", but the search ended before it tried that";
  return formatv(", but with its copies and launches the model would take "
                 "{0:F1} us {1}",
                 then.total - now.total,
                 savesPower ? "more of the CPU's energy" : "longer");
}

Explanation::Explanation(const PlacedGraph &plan, const Machine &machine,
                         const Steps &formed, Preference preference,
                         bool weighsCosts)
    : legality(plan.legality), machine(machine), preference(preference),
      weighsCosts(weighsCosts) {
  Block &graph = func::FuncOp(plan.function).front();
  microseconds = addBlock(graph, formed, 0);
  for (const CostGraph::Op &op :
       buildCostGraph(graph, legality, machine, Preference::Fast).ops)
    cpuMicroseconds += op.costs.back();
}

Explanation::Summary Explanation::summarize() const {
  Summary summary{{}, steps.size(), microseconds};
  for (const Entry &step : steps)
    if (!llvm::is_contained(summary.devices, step.device))
      summary.devices.push_back(step.device);
  return summary;
}

double Explanation::addBlock(Block &graph, const Steps &formed,
                             unsigned depth) {
  if (formed.empty())
    return 0;
  DenseMap<Operation *, int> indices;
  for (auto [index, op] : llvm::enumerate(getPlacedOps(graph)))
    indices[op] = index;
  auto indexOf = [&](Operation *op) { return indices.at(op); };
  Plan plan(indices.size());
  std::vector<int> stepOf(indices.size());
  std::vector<bool> overlaps;
  CostGraph times = buildCostGraph(graph, legality, machine, Preference::Fast);
  for (auto [index, step] : llvm::enumerate(formed)) {
    overlaps.push_back(step.overlaps);
    for (Operation *op : step.ops)
      std::tie(plan[indexOf(op)], stepOf[indexOf(op)]) =
          std::pair(step.device, index);
    // Its blocks' own steps have that time.
    if (!step.blocks.empty())
      times.ops[indexOf(step.ops.front())].costs.back() = 0;
  }
  CostEvaluator timer(times);
  double total = timer.evaluate(plan, stepOf, overlaps).total;

  bool savesPower = preference == Preference::LowPower;
  CostGraph costs = buildCostGraph(graph, legality, machine, preference);
  CostEvaluator evaluator(costs);
  PlanCost now = evaluator.evaluate(plan);
  auto explain = [&](Operation *op) -> std::string {
    int index = indexOf(op);
    const Refusals &refusals = legality.find(op)->second;
    SmallVector<std::string> remarks;
    for (auto [which, device] : llvm::enumerate(machine.devices)) {
      std::string remark = refusals[which];
      if (remark.empty()) {
        const Performance &figures =
            device.performance.at(getTypeName(op).str());
        double ratio = weighsCosts || savesPower
                           ? getRatio(op, device, preference)
                           : figures.time;
        remark = formatv("needs {0} of the CPU's {1}", ratio,
                         savesPower ? "power" : "time");
        bool isQuicker = plan[index] == costs.getCpu()
                             ? ratio < 1
                             : costs.ops[index].costs[which] <
                                   costs.ops[index].costs[plan[index]];
        if (weighsCosts && isQuicker)
          remark +=
              describeMove(evaluator, plan, index, which, now, savesPower);
      }
      remarks.push_back(device.name + " " + remark);
    }
    return remarks.empty() ? "no other device" : llvm::join(remarks, "; ");
  };
  for (auto [step, cost] : llvm::zip(formed, timer.steps)) {
    steps.push_back({machine.getName(step.device).str(),
                     step.device,
                     cost.total,
                     cost.bytesMoved,
                     {},
                     depth,
                     step.overlaps});
    for (Operation *op : step.ops)
      steps.back().ops.push_back({op, explain(op)});
    for (auto [region, inner] :
         llvm::zip(step.ops.front()->getRegions(), step.blocks))
      total += addBlock(region.front(), inner, depth + 1);
  }
  return total;
}

void Explanation::printText(raw_ostream &out) const {
  auto print = [&](std::string line) {
    out << toOneLine(std::move(line)) << "\n";
  };
  constexpr const char *row = "{0,5}  {1,-12} {2,5} {3,12:F0} {4,13:F1}";
  print(" step  device         ops  bytes moved  predicted us");
  for (auto [index, step] : llvm::enumerate(steps))
    print(formatv(row, index,
                  std::string(size_t{2} * step.depth, ' ') + step.device,
                  step.ops.size(), step.bytesMoved, step.microseconds)
              .str() +
          (step.overlaps ? "  overlaps" : ""));
  print(formatv("{0,-38} {1,13:F1}", "  all", microseconds));
  if (std::isfinite(cpuMicroseconds))
    print(formatv("{0,-38} {1,13:F1}", "  all on the CPU", cpuMicroseconds));
  for (auto [index, other] : llvm::enumerate(otherPlans))
    print(formatv(
        "{0,-38} {1,13:F1}",
        formatv("  plan {0}: {1}", index + 1, llvm::join(other.devices, ", "))
            .str(),
        other.microseconds));
  print("");
  for (auto [index, step] : llvm::enumerate(steps)) {
    print(formatv("step {0} on {1}", index, step.device));
    for (const auto &[op, reason] : step.ops)
      print(formatv("  {0,-20} {1}: {2}", op->getName(),
                    describeNode(op->getLoc()), reason));
  }
}

llvm::json::Object Explanation::toJson() const {
  using llvm::json::Array, llvm::json::Object;
  Array list;
  DenseMap<Operation *, size_t> numbers;
  for (auto [index, step] : llvm::enumerate(steps)) {
    Array ops;
    for (const auto &[op, reason] : step.ops) {
      Array reads, shapes;
      for (Value read : Dependencies::getReads(op))
        if (auto source = numbers.find(read.getDefiningOp());
            source != numbers.end())
          reads.push_back(source->second);
      for (Value result : op->getResults())
        shapes.push_back(
            Array(llvm::map_to_vector(shapeOf(result), [](int64_t size) {
              return std::max<int64_t>(size, -1);
            })));
      numbers.try_emplace(op, numbers.size());
      ops.push_back(Object{{"op", op->getName().getStringRef()},
                           {"node", getNodeName(op)},
                           {"reason", llvm::json::fixUTF8(reason)},
                           {"reads", std::move(reads)},
                           {"shapes", std::move(shapes)}});
    }
    list.push_back(Object{{"index", index},
                          {"device", step.device},
                          {"depth", step.depth},
                          {"overlaps", step.overlaps},
                          {"bytes_moved", step.bytesMoved},
                          {"predicted_us", step.microseconds},
                          {"ops", std::move(ops)}});
  }
  Array others;
  for (const Summary &other : otherPlans)
    others.push_back(Object{{"devices", Array(other.devices)},
                            {"step_count", other.stepCount},
                            {"predicted_us", other.microseconds}});
  Object all{{"predicted_us", microseconds},
             {"steps", std::move(list)},
             {"other_plans", std::move(others)}};
  if (std::isfinite(cpuMicroseconds))
    all["cpu_only_us"] = cpuMicroseconds;
  return all;
}

void Explanation::printJson(raw_ostream &out) const {
  out << formatv("{0:2}\n", llvm::json::Value(toJson()));
}

/// For a quoted label, in which Graphviz also reads escapes and HTML entities.
static std::string escapeLabel(StringRef text) {
  std::string escaped;
  for (char c : toOneLine(text.str()))
    escaped += c == '&'                ? "&amp;"
               : c == '"' || c == '\\' ? std::string{'\\', c}
                                       : std::string{c};
  return escaped;
}

void Explanation::printDot(raw_ostream &out) const {
  constexpr int coloursInScheme = 8;
  out << "digraph plan {\n"
         "  node [shape=box, style=filled, colorscheme=pastel19]\n";
  DenseMap<Operation *, std::pair<size_t, size_t>> places;
  std::string edges;
  for (auto [index, step] : llvm::enumerate(steps)) {
    out << formatv("  subgraph cluster{0} {{\n"
                   "    label=\"step {0} on {1}: {2:F1} us\"\n",
                   index, escapeLabel(step.device), step.microseconds);
    // The scheme's last colour is grey.
    size_t colour = step.device == kCpuDevice
                        ? coloursInScheme + 1
                        : step.deviceIndex % coloursInScheme + 1;
    for (const auto &[op, reason] : step.ops) {
      size_t id = places.size();
      places[op] = {id, index};
      out << formatv("    op{0} [label=\"{1}\\n{2}\", tooltip=\"{3}\", "
                     "fillcolor={4}]\n",
                     id, op->getName(), escapeLabel(getNodeName(op)),
                     escapeLabel(llvm::json::fixUTF8(reason)), colour);
      for (Value read : Dependencies::getReads(op)) {
        auto from = places.find(read.getDefiningOp());
        if (from == places.end())
          continue;
        edges += formatv("  op{0} -> op{1}", from->second.first, id);
        if (from->second.second != index)
          edges += formatv(" [label=\"{0:F0} B\"]", estimateBytes(read));
        edges += "\n";
      }
    }
    out << "  }\n";
  }
  out << edges << "}\n";
}
