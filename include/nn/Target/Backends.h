// The device back ends. Each has a folder of its own.

#ifndef NN_TARGET_BACKENDS_H
#define NN_TARGET_BACKENDS_H

#include "nn/Devices/Backend.h"

namespace nn {

std::unique_ptr<DeviceBackend> createSimBackend();
std::unique_ptr<DeviceBackend> createOpenClBackend();
std::unique_ptr<DeviceBackend> createCudaBackend();
std::unique_ptr<DeviceBackend> createVulkanBackend();

// For a program's own drivers.
std::unique_ptr<DeviceBackend> createGraphBackend();
std::unique_ptr<DeviceBackend> createDynamicGraphBackend();
std::unique_ptr<DeviceBackend> createCustomOpBackend();

} // namespace nn

#endif // NN_TARGET_BACKENDS_H
