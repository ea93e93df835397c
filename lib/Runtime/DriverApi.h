// These are null in a program that has no driver: see Drivers/Linked.h.
#ifndef NN_RUNTIME_DRIVERAPI_H
#define NN_RUNTIME_DRIVERAPI_H

#include "DeviceSession.h"

namespace nn::runtime {

/// Whether another process can load the driver: a library or a built-in one.
[[gnu::weak]] bool canBeHosted(const DriverSource &source);

/// Null if the source has no driver.
[[gnu::weak]] std::unique_ptr<DriverLink>
makeLink(const DriverSource &source, const DeviceSettings &settings);

} // namespace nn::runtime

#endif // NN_RUNTIME_DRIVERAPI_H
