// What `nn-compile --query-devices` tells libneuralnetworks.so.

#ifndef NN_FORMATS_NNAPI_DEVICEQUERY_H
#define NN_FORMATS_NNAPI_DEVICEQUERY_H

#include "nn/Formats/NNAPI/Graph.h"

namespace nn::nnapi {

/// The setting that names a device's driver library.
inline constexpr std::string_view kLibrarySetting = "library";
/// Between an extension's name and a code, in the setting of a type's size.
inline constexpr const char *kOperandSetting = "/operand/";

/// What the compiler knows of one device of a device file.
struct DeviceFacts {
  std::string name, driver;
  /// An `ANEURALNETWORKS_DEVICE_` code.
  int32_t type = ANEURALNETWORKS_DEVICE_CPU;
  /// The names of the custom ops that it claims, where "*" is all.
  std::vector<std::string> claims;
  /// Keys and values in turn: the options for its driver, and those that are
  /// for the library itself.
  std::vector<std::string> options, settings;
  /// As an element of a device file's "devices", without the settings.
  std::string description;
  /// The operations of the main graph that it cannot run.
  Indices refusals;
};

std::string writeDeviceList(std::span<const DeviceFacts> devices);
std::vector<DeviceFacts> readDeviceList(Bytes file);

} // namespace nn::nnapi

#endif // NN_FORMATS_NNAPI_DEVICEQUERY_H
