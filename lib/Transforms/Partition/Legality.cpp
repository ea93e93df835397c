#include "Legality.h"

#include "nn/Devices/Capabilities.h"
#include "nn/Dialect/IR/Schedule.h"

using namespace mlir;
using namespace nn;

static FailureOr<Refusals> askDevices(Operation *op, ArrayRef<Device> devices) {
  Refusals refusals;
  for (const Device &device : devices)
    refusals.push_back(findRefusal(device, op));
  auto custom = dyn_cast<CustomOp>(op);
  refusals.emplace_back(custom ? "has no version of it" : "");
  if (llvm::is_contained(refusals, ""))
    return refusals;
  InFlightDiagnostic error = refuseCustomOp(op->getLoc(), custom.getName());
  for (auto [device, refusal] : llvm::zip(devices, refusals))
    error << "; " << device.name << " " << refusal;
  return error;
}

FailureOr<Legality> nn::analyzeLegality(Block &graph,
                                        ArrayRef<Device> devices) {
  Legality legality;
  bool isComplete = true;
  SmallVector<Operation *> ops;
  graph.walk<WalkOrder::PreOrder>([&](Operation *op) { ops.push_back(op); });
  for (Operation &op :
       llvm::make_filter_range(llvm::make_pointee_range(ops), isPlaced)) {
    for (const Device &device : devices)
      if (failed(verifyRules(device, &op)))
        return failure();
    FailureOr<Refusals> refusals = askDevices(&op, devices);
    isComplete &= succeeded(refusals);
    legality[&op] = refusals.value_or(Refusals());
  }
  if (!isComplete)
    return failure();
  return legality;
}

LogicalResult nn::excludeCpu(Legality &legality, const Machine &machine) {
  for (auto &[op, refusals] : legality) {
    if (isa<CheckOp>(op))
      continue;
    refusals.back() = "is not among the devices to use";
    if (llvm::is_contained(refusals, ""))
      continue;
    InFlightDiagnostic error = emitError(op->getLoc())
                               << "none of the devices to use can run "
                               << op->getName();
    for (auto [device, refusal] : llvm::zip(machine.devices, refusals))
      error << "; " << device.name << " " << refusal;
    return error;
  }
  return success();
}
