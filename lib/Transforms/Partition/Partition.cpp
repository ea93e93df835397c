#include "Explanation.h"

#include "Graph.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "nn/Dialect/IR/Schedule.h"
#include "nn/Transforms/Passes.h"

namespace nn {
#define GEN_PASS_DEF_PARTITION
#include "nn/Transforms/Passes.h.inc"
} // namespace nn

using namespace mlir;
using namespace nn;

namespace {
struct Partition : nn::impl::PartitionBase<Partition> {
  using Base::Base;

  void runOnOperation() override {
    if (failed(run()))
      signalPassFailure();
  }

  LogicalResult keepChosen(std::vector<Device> &available) {
    std::vector<Device> chosen;
    for (const std::string &name : only) {
      auto device = std::ranges::find(available, name, &Device::name);
      if (device != available.end())
        chosen.push_back(*device);
      else if (name != kCpuDevice)
        return emitError(getOperation().getLoc())
               << "there is no device '" << name << "' to use";
    }
    if (!only.empty())
      available = std::move(chosen);
    return success();
  }

  LogicalResult run() {
    Location loc = getOperation().getLoc();
    bool weighsCosts = policy == "cost";
    if (!weighsCosts && policy != "per-op")
      return emitError(loc)
             << "policy '" << policy << "' is not known (cost and per-op are)";
    auto print =
        llvm::StringSwitch<decltype(&Explanation::printText)>(explainFormat)
            .Cases({"", "text"}, &Explanation::printText)
            .Case("json", &Explanation::printJson)
            .Case("dot", &Explanation::printDot)
            .Default(nullptr);
    if (!print)
      return emitError(loc) << "the format '" << explainFormat
                            << "' is not known (text, json and dot are)";
    auto goal = llvm::StringSwitch<std::optional<Preference>>(preference)
                    .Case("fast", Preference::Fast)
                    .Case("sustained", Preference::Sustained)
                    .Case("low-power", Preference::LowPower)
                    .Default(std::nullopt);
    if (!goal)
      return emitError(loc)
             << "preference '" << preference
             << "' is not known (fast, sustained and low-power are)";
    FailureOr<Machine> machine = readDeviceFile(devices, &getContext());
    FailureOr<func::FuncOp> function = findGraph(getOperation());
    if (failed(machine) || failed(function) ||
        failed(keepChosen(machine->devices)))
      return failure();

    Block &graph = function->front();
    normalizeGraph(graph);
    FailureOr<Legality> legality = analyzeLegality(graph, machine->devices);
    bool usesCpu = only.empty() || llvm::is_contained(only, kCpuDevice);
    if (failed(legality) ||
        (!usesCpu && failed(excludeCpu(*legality, *machine))) ||
        failed(applyPins(pin, keepOff, *legality, *machine, loc)))
      return failure();
    FailureOr<Placement> placement =
        weighsCosts ? placeByCost(graph, *legality, *machine, *goal)
                    : placeEachOp(*legality, *machine, *goal);
    if (failed(placement) || failed(placement->verify(*legality, *machine)))
      return failure();
    SmallVector<Step> steps = formSteps(graph, *placement);
    if (explain || !explainFormat.empty())
      std::invoke(
          print,
          Explanation(graph, *legality, *machine, steps, *goal, weighsCosts),
          llvm::outs());
    outlineSteps(*function, steps, *machine);

    (*function)->setAttr(kPreferenceAttr,
                         PreferenceAttr::get(&getContext(), *goal));
    return success();
  }
};
} // namespace
