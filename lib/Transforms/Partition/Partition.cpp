#include "Explanation.h"

#include "Blocks.h"
#include "Graph.h"
#include "Plans.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "nn/Dialect/IR/Entries.h"
#include "nn/Dialect/IR/Schedule.h"
#include "nn/Runtime/model_abi.h"
#include "nn/Support/Notes.h"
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
    if (maxPlans < 1 || maxPlans > NN_MAX_PLANS)
      return emitError(loc) << "--max-plans must be from 1 to " << NN_MAX_PLANS
                            << ", not " << maxPlans.getValue();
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
    // For each plan of each entry.
    llvm::json::Array notes;
    for (func::FuncOp entry : *entries) {
      FailureOr<Legality> legality =
          analyzeLegality(entry.front(), machine->devices);
      if (failed(legality) ||
          (!usesCpu && failed(excludeCpu(*legality, *machine))))
        return failure();
      restrictBlocks(entry.front(), *legality);
      legalities.push_back(std::move(*legality));
    }
    if (failed(applyPins(pin, keepOff, legalities, *machine, loc)))
      return failure();

    // What the user has chosen is obeyed, however slow it proves.
    bool isTimed = weighsCosts && *goal != Preference::LowPower &&
                   pin.empty() && keepOff.empty();
    for (Device &device : machine->devices)
      if (device.isOptional && !weighsCosts)
        device.options.erase(kSoftwareOption.str());

    for (auto [entry, legality] : llvm::zip(*entries, legalities)) {
      auto plans = makePlans(
          entry, legality, *machine, usesCpu ? maxPlans : 1U,
          [&](const Legality &allowed) -> FailureOr<Placement> {
            return weighsCosts
                       ? placeByCost(entry.front(), allowed, *machine, *goal)
                       : placeEachOp(allowed, *machine, *goal);
          });
      if (failed(plans))
        return failure();
      std::vector<Steps> steps;
      for (PlacedGraph &plan : *plans) {
        copyPassedValues(plan, *machine);
        steps.push_back(formSteps(plan, *machine));
      }
      if (explain || !explainFormat.empty()) {
        if (entries->size() > 1 && print == &Explanation::printText)
          llvm::outs() << "Entry " << getEntryName(entry) << "\n";
        Explanation first(plans->front(), *machine, steps.front(), *goal,
                          weighsCosts);
        for (auto [plan, formed] : llvm::drop_begin(llvm::zip(*plans, steps)))
          first.otherPlans.push_back(
              Explanation(plan, *machine, formed, *goal, /*weighsCosts=*/false)
                  .summarize());
        std::invoke(print, first, llvm::outs());
      }
      for (auto [plan, formed] : llvm::zip(*plans, steps)) {
        if (wantsNotes(entry))
          notes.push_back(
              Explanation(plan, *machine, formed, *goal, weighsCosts).toJson());
        outlineSteps(plan.function, entry, formed, *machine);
        plan.function->setAttr(kPreferenceAttr,
                               PreferenceAttr::get(&getContext(), *goal));
      }
      if (isTimed && plans->size() > 1)
        entry->setAttr(kTimedAttr, UnitAttr::get(&getContext()));
    }
    if (wantsNotes(getOperation()))
      setNotes(getOperation(), std::move(notes));
    return success();
  }
};
} // namespace
