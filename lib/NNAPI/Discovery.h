#ifndef NN_LIB_NNAPI_DISCOVERY_H
#define NN_LIB_NNAPI_DISCOVERY_H

#include "Device.h"

namespace nn::nnapi {

/// The devices beside the CPU that can be opened now, in the order that
/// docs/nnapi.md gives. Whatever goes wrong is logged, and loses only the
/// devices that it concerns.
std::vector<Device> findDevices();

} // namespace nn::nnapi

#endif // NN_LIB_NNAPI_DISCOVERY_H
