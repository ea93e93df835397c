#include "nn/Devices/Backend.h"

#include "nn/Dialect/IR/Schedule.h"
#include "nn/Dialect/Shape/Symbols.h"

using namespace mlir;
using namespace nn;

std::string DeviceBackend::checkOpName(StringRef name) const {
  return name == CustomOp::getOperationName() ? "its driver knows no custom op"
                                              : "";
}

StringRef DeviceBackend::requireFixedShapes(Operation *op) {
  return getUsedSymbols(op).empty() ? "" : "takes only fixed shapes";
}

LogicalResult DeviceBackend::verifyRegion(RegionOp region) const {
  for (Operation &op : region.front().without_terminator()) {
    if (isa<BlockConstantOp, ConstantOp, SizeOp>(op))
      continue;
    std::string reason = !isPlaced(op) || op.hasTrait<CpuOnly>()
                             ? "only the CPU can"
                             : checkOpName(op.getName().getStringRef());
    if (StringRef own = reason.empty() ? checkOp(&op) : ""; !own.empty())
      reason = ("it " + own).str();
    if (!reason.empty())
      return emitError(op.getLoc())
             << "device '" << region.getDevice() << "' cannot run "
             << op.getName() << ": " << reason;
  }
  return success();
}

BackendRegistry &BackendRegistry::get(MLIRContext *context) {
  auto *dialect = context->getOrLoadDialect<NNDialect>();
  if (!dialect->getRegisteredInterface<BackendRegistry>())
    dialect->addInterfaces<BackendRegistry>();
  return *dialect->getRegisteredInterface<BackendRegistry>();
}

const DeviceBackend *BackendRegistry::lookup(StringRef driver,
                                             StringRef payloadFormat) const {
  const DeviceBackend *byFormat = nullptr;
  for (const DeviceBackend &backend : getAll()) {
    if (backend.isBuiltIn() && backend.getDriver() == driver)
      return &backend;
    if (!backend.isBuiltIn() && backend.getPayloadFormat() == payloadFormat)
      byFormat = &backend;
  }
  return byFormat;
}

const DeviceBackend *BackendRegistry::lookup(DeviceOp device) const {
  auto format = device.getOptions().getAs<StringAttr>(kPayloadOption);
  return lookup(device.getDriver(), format ? format.getValue() : "");
}
