// Where drivers plug in. Drivers/DriverFactory.cpp defines these, and each
// one's caller has a weak stand-in for a program that has no driver: see
// Drivers/Linked.h.
#ifndef NN_RUNTIME_DEVICE_DRIVERFACTORY_H
#define NN_RUNTIME_DEVICE_DRIVERFACTORY_H

#include "DeviceSession.h"

namespace nn::runtime {

/// Whether another process can load the driver: a library or a built-in one.
bool canBeIsolated(const DriverSource &source);

/// Null if the source has no driver.
std::unique_ptr<DriverConnection>
connectToDriver(const DriverSource &source, const DeviceSettings &settings);

} // namespace nn::runtime

#endif // NN_RUNTIME_DEVICE_DRIVERFACTORY_H
