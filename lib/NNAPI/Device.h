#ifndef NN_LIB_NNAPI_DEVICE_H
#define NN_LIB_NNAPI_DEVICE_H

#include "Programs.h"
#include "nn/Formats/NNAPI/DeviceQuery.h"

struct ANeuralNetworksDevice : nn::nnapi::DeviceFacts {
  bool isCpu() const { return driver.empty(); }
  /// Empty if it has none.
  std::string getSetting(std::string_view key) const;

  /// An absolute path, or empty for a built-in driver.
  std::string library = {};
  std::string version = NN_VERSION;
  /// It is a GPU that no file describes.
  bool hasGuessedFigures = false;
};

namespace nn::nnapi {

using Device = ANeuralNetworksDevice;
using Devices = std::vector<const Device *>;

inline constexpr const char *kCpuName = "nn-cpu",
                            *kReferenceName = "nnapi-reference";

/// Those that are present, and then the two CPU devices.
Devices getAllDevices();
/// For a program that chooses none. The built-in drivers are mostly ways to the
/// same GPU, so it has only the first of them.
Devices getDefaultDevices();
/// Gives the compiler those that are no CPU, with their drivers to ask.
void addDevices(CompilerInput &input, const Devices &devices);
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
