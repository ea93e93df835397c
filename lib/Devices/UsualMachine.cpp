#include "nn/Devices/DeviceFile.h"

#include "nn/Support/DataTypes.h"

using namespace mlir;
using namespace nn;

Machine nn::describeUsualMachine(MLIRContext *context) {
  constexpr double power = 0.5;
  Machine machine;
  for (const DeviceBackend &backend : BackendRegistry::get(context).getAll()) {
    std::optional<UsualDevice> usual = backend.getUsualDevice();
    if (!usual)
      continue;
    Device &device = machine.devices.emplace_back();
    device.loc = UnknownLoc::get(context);
    device.name = device.driver = backend.getDriver();
    device.backend = &backend;
    for (const DataType &type : getAllDataTypes())
      device.performance[type.name.str()] = {usual->time, power};
    device.ops.emplace_back().name = "*";
    // Software would only take the CPU's cores from it.
    device.options[kSoftwareOption.str()] = "false";
    device.costs = {usual->launchMicroseconds, usual->opMicroseconds,
                    usual->transferMicrosecondsPerMegabyte};
    device.isOptional = true;
  }
  llvm::sort(machine.devices, [](const Device &a, const Device &b) {
    return std::pair(a.backend->getUsualDevice()->time, a.name) <
           std::pair(b.backend->getUsualDevice()->time, b.name);
  });
  return machine;
}
