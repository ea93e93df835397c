#ifndef NN_LIB_NNAPI_DEVICE_H
#define NN_LIB_NNAPI_DEVICE_H

#include "Api.h"
#include "nn/Formats/NNAPI/DeviceQuery.h"

struct ANeuralNetworksDevice : nn::nnapi::DeviceFacts {
  bool isCpu() const { return driver.empty(); }
  /// Empty if it has none.
  std::string getOption(std::string_view key) const;
};

namespace nn::nnapi {

using Device = ANeuralNetworksDevice;
using Devices = std::vector<const Device *>;

/// An absolute path, or empty if there are only the CPU devices.
const std::string &getDeviceFile();
/// Those of the device file, and then the two CPU devices.
Devices getAllDevices();
/// The caller's list, which must have known devices, each once.
Devices readDevices(const Device *const *devices, uint32_t count);

/// For each of the graph's operations, whether one of `devices` can run it.
/// Without a CPU among them it asks the compiler, which may fail.
std::vector<bool> findSupported(const Graph &graph, const Devices &devices);

// An extension's codes have a number for its name in their upper 16 bits.

/// Some device must have the extension.
int32_t getExtensionCode(const std::string &extension, uint16_t code);
/// The `nn.custom`'s name, or empty for one of NNAPI's own operations.
std::string getCustomName(int32_t operationType);
/// Zero if no device declares the type.
uint32_t getExtensionElementBytes(int32_t operandType);

} // namespace nn::nnapi

#endif // NN_LIB_NNAPI_DEVICE_H
