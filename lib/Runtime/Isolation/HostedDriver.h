#ifndef NN_RUNTIME_ISOLATION_HOSTEDDRIVER_H
#define NN_RUNTIME_ISOLATION_HOSTEDDRIVER_H

#include "DeviceSession.h"

namespace nn::runtime {

/// A link to a driver in an nn-driver-host of its own.
std::unique_ptr<DriverLink> makeHostedDriver(const DriverSource &source,
                                             const DeviceSettings &settings);

} // namespace nn::runtime

#endif // NN_RUNTIME_ISOLATION_HOSTEDDRIVER_H
