// The user's constraints on where a node runs.

#include "Legality.h"

#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace nn;

/// A fused op comes from several nodes.
static bool comesFrom(Operation *op, StringRef node) {
  return op->getLoc()
      ->walk([&](Location loc) {
        auto name = dyn_cast<NameLoc>(loc);
        return name && name.getName() == node ? WalkResult::interrupt()
                                              : WalkResult::advance();
      })
      .wasInterrupted();
}

static LogicalResult apply(StringRef constraint, bool isPin,
                           MutableArrayRef<Legality> entries,
                           const Machine &machine, Location loc) {
  auto fail = [&] {
    return emitError(loc) << (isPin ? "--pin " : "--keep-off ") << constraint
                          << ": ";
  };
  auto [node, deviceName] = constraint.rsplit('=');
  auto names =
      llvm::map_to_vector(llvm::seq(machine.devices.size() + 1),
                          [&](size_t index) { return machine.getName(index); });
  size_t device = llvm::find(names, deviceName) - names.begin();
  if (device == names.size())
    return fail() << "it must be NODE=DEVICE, with one of the devices "
                  << llvm::join(names, ", ");

  bool isMet = !isPin;
  std::string refusal;
  SmallVector<Legality::value_type *> ops;
  for (Legality &legality : entries)
    for (auto &op : legality)
      if (comesFrom(op.first, node))
        ops.push_back(&op);
  for (auto &[op, refusals] : llvm::make_pointee_range(ops)) {
    // A node may become several ops, of which the device takes only some.
    if (!refusals[device].empty()) {
      refusal = refusals[device];
      continue;
    }
    isMet = true;
    for (auto [index, refusal] : llvm::enumerate(refusals))
      if (refusal.empty() && (index == device) != isPin)
        refusal =
            isPin ? "is ruled out by --pin" : "is ruled out by --keep-off";
    if (!llvm::is_contained(refusals, ""))
      return fail() << "its " << op->getName() << " can run nowhere else";
  }
  if (ops.empty())
    return fail() << "no op comes from that node (--explain lists the nodes)";
  return isMet ? success() : fail() << deviceName << " " << refusal;
}

LogicalResult nn::applyPins(ArrayRef<std::string> pins,
                            ArrayRef<std::string> keptOff,
                            MutableArrayRef<Legality> entries,
                            const Machine &machine, Location loc) {
  for (bool isPin : {false, true})
    for (const std::string &constraint : isPin ? pins : keptOff)
      if (failed(apply(constraint, isPin, entries, machine, loc)))
        return failure();
  return success();
}
