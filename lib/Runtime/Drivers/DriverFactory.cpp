#include "Runtime/Device/DriverFactory.h"

#include "BuiltIn.h"
#include "Linked.h"
#include "Runtime/Device/LocalDriver.h"
#include "Runtime/Isolation/IsolatedDriver.h"

namespace nn::runtime {

const nn_driver *builtInDriver(const char *name) {
  for (const nn_driver *driver : {&nn_driver_sim, &nn_driver_opencl,
                                  &nn_driver_cuda, &nn_driver_vulkan}) {
    nn_driver_info info{};
    info.struct_size = sizeof info;
    driver->describe(&info);
    if (std::strcmp(info.name, name) == 0)
      return driver;
  }
  return nullptr;
}

const bool areDriversLinked = true;

bool canBeIsolated(const DriverSource &source) {
  const nn_driver *builtIn = builtInDriver(source.name);
  return !source.pluginPath.empty() ||
         (builtIn && (!source.table || source.table == builtIn));
}

std::unique_ptr<DriverConnection>
connectToDriver(const DriverSource &source, const DeviceSettings &settings) {
  if (source.isIsolated)
    return makeIsolatedDriver(source, settings);
  if (!source.table && source.pluginPath.empty())
    return nullptr;
  return std::make_unique<LocalDriver>(source);
}

} // namespace nn::runtime
