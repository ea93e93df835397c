#ifndef NN_RUNTIME_ISOLATION_ISOLATEDDRIVER_H
#define NN_RUNTIME_ISOLATION_ISOLATEDDRIVER_H

#include "Runtime/Device/DeviceSession.h"

namespace nn::runtime {

/// A connection to a driver in an nn-driver-host of its own.
std::unique_ptr<DriverConnection>
makeIsolatedDriver(const DriverSource &source, const DeviceSettings &settings);

} // namespace nn::runtime

#endif // NN_RUNTIME_ISOLATION_ISOLATEDDRIVER_H
