#include "Explanation.h"

#include "Graph.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "nn/Dialect/IR/Entries.h"
#include "nn/Dialect/IR/Schedule.h"
#include "nn/Transforms/AskDrivers.h"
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
    auto entries = findGraphs(getOperation());
    if (failed(machine) || failed(entries) ||
        failed(keepChosen(machine->devices)))
      return failure();

    bool usesCpu = only.empty() || llvm::is_contained(only, kCpuDevice);
    for (func::FuncOp entry : *entries)
      normalizeGraph(entry.front());
    if (failed(askDrivers(drivers, machine->devices, getOperation())))
      return failure();
    std::vector<Legality> legalities;
    for (func::FuncOp entry : *entries) {
      FailureOr<Legality> legality =
          analyzeLegality(entry.front(), machine->devices);
      if (failed(legality) ||
          (!usesCpu && failed(excludeCpu(*legality, *machine))))
        return failure();
      legalities.push_back(std::move(*legality));
    }
    if (failed(applyPins(pin, keepOff, legalities, *machine, loc)))
      return failure();

    for (auto [entry, legality] : llvm::zip(*entries, legalities)) {
      Block &graph = entry.front();
      FailureOr<Placement> placement =
          weighsCosts ? placeByCost(graph, legality, *machine, *goal)
                      : placeEachOp(legality, *machine, *goal);
      if (failed(placement) || failed(placement->verify(legality, *machine)))
        return failure();
      SmallVector<Step> steps = formSteps(graph, *placement);
      if (explain || !explainFormat.empty()) {
        if (entries->size() > 1 && print == &Explanation::printText)
          llvm::outs() << "Entry " << getEntryName(entry) << "\n";
        std::invoke(
            print,
            Explanation(graph, legality, *machine, steps, *goal, weighsCosts),
            llvm::outs());
      }
      outlineSteps(entry, steps, *machine);
      entry->setAttr(kPreferenceAttr,
                     PreferenceAttr::get(&getContext(), *goal));
    }
    return success();
  }
};
} // namespace
