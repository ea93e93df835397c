#include "Plans.h"

#include "mlir/IR/IRMapping.h"
#include "nn/Dialect/IR/Schedule.h"
#include "llvm/ADT/SmallBitVector.h"

using namespace mlir;
using namespace nn;

using DeviceSet = llvm::SmallBitVector;

/// The CPU stands in where no device is left, whatever a pin says. A custom op
/// has no stand-in, so it keeps its device.
static Legality without(const DeviceSet &absent, Legality legality) {
  for (auto &[op, refusals] : legality)
    for (unsigned device : absent.set_bits())
      if (refusals[device].empty() && !isa<CustomOp>(op)) {
        refusals[device] = "is left to another plan";
        if (!llvm::is_contained(refusals, ""))
          refusals.back().clear();
      }
  return legality;
}

/// Optional devices are ways to the same hardware, so no plan has two.
static SmallVector<DeviceSet> findFirstAbsences(const Machine &machine) {
  DeviceSet optional(machine.devices.size());
  for (auto [index, device] : llvm::enumerate(machine.devices))
    optional[index] = device.isOptional;
  SmallVector<DeviceSet> sets;
  for (unsigned kept : optional.set_bits())
    sets.emplace_back(optional).reset(kept);
  return sets.empty() ? SmallVector<DeviceSet>{optional} : sets;
}

static void moveToCopy(PlacedGraph &plan, func::FuncOp previous,
                       size_t number) {
  func::FuncOp entry = plan.function;
  OpBuilder b(entry.getContext());
  b.setInsertionPointAfter(previous);
  plan.function = func::FuncOp::create(
      b, entry.getLoc(), (entry.getName() + ".plan" + Twine(number)).str(),
      entry.getFunctionType());
  plan.function->setAttr(kPlanOfAttr, SymbolRefAttr::get(entry));
  IRMapping copies;
  entry.getBody().cloneInto(&plan.function.getBody(), copies);
  for (auto &[op, refusals] : plan.legality.takeVector())
    plan.legality[copies.lookup(op)] = std::move(refusals);
  for (auto [op, device] : plan.placement.devices.takeVector())
    plan.placement.devices[copies.lookup(op)] = device;
}

FailureOr<std::vector<PlacedGraph>> nn::makePlans(func::FuncOp entry,
                                                  const Legality &legality,
                                                  const Machine &machine,
                                                  unsigned most, Placer place) {
  size_t cpu = machine.devices.size();
  std::vector<PlacedGraph> plans;
  SmallVector<DeviceSet> queue = findFirstAbsences(machine);
  // Many sets may give the same plan.
  size_t mostTries = size_t{4} * most;
  for (size_t next = 0; next < std::min(queue.size(), mostTries) &&
                        plans.size() < std::max(most - 1, 1U);
       ++next) {
    Legality reduced = without(queue[next], legality);
    FailureOr<Placement> placement = place(reduced);
    if (failed(placement) || failed(placement->verify(reduced, machine)))
      return failure();
    DeviceSet used(cpu);
    for (auto [op, device] : placement->devices)
      if (device != cpu && !isa<CustomOp>(op))
        used.set(device);
    for (unsigned device : used.set_bits())
      if (DeviceSet fewer = DeviceSet(queue[next]).set(device);
          !llvm::is_contained(queue, fewer))
        queue.push_back(fewer);
    if (used.any() && llvm::none_of(plans, [&](const PlacedGraph &known) {
          return known.placement == *placement;
        }))
      plans.push_back({entry, std::move(reduced), std::move(*placement)});
  }

  if (plans.size() < most) {
    Legality reduced = without(DeviceSet(cpu, true), legality);
    FailureOr<Placement> placement = place(reduced);
    if (failed(placement))
      return failure();
    // As the first plan, it has to say why no device won.
    plans.push_back(
        {entry, plans.empty() ? legality : reduced, std::move(*placement)});
  }
  for (size_t number = 1; number < plans.size(); ++number)
    moveToCopy(plans[number], plans[number - 1].function, number);
  return plans;
}
