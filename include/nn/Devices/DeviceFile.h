// The devices of the target machine, as docs/devices.md describes them.
#ifndef NN_DEVICES_DEVICEFILE_H
#define NN_DEVICES_DEVICEFILE_H

#include "mlir/IR/Location.h"
#include "llvm/Support/JSON.h"

#include "nn/Devices/Backend.h"
#include "nn/Devices/ShapeBounds.h"
#include <cmath>
#include <map>

namespace nn {

/// Relative to the CPU, whose figures are 1. Lower is better.
struct Performance {
  double time = 1;
  double power = 1;
  /// In place of `time`, by an op's name.
  std::map<std::string, double> opTimes = {};
};

/// What a device costs beside its ops' own work.
struct DeviceCosts {
  double launchMicroseconds = 0;
  double opMicroseconds = 0;
  double transferMicrosecondsPerMegabyte = 0;
  double memoryMegabytes = INFINITY;
};

/// The defaults are about those of one core with AVX2.
struct CpuSpeed {
  /// In 10^9 operations a second, by the name of a type.
  std::map<std::string, double> gops;
  double gigabytesPerSecond = 20;

  double getGops(llvm::StringRef type) const {
    auto own = gops.find(type.str());
    return own == gops.end() ? 80 : own->second;
  }
};

/// Some ops that a device takes.
struct OpRule {
  /// An op's name, or "*" for all.
  std::string name;
  /// Those allowed for the first input; any if empty.
  std::vector<std::string> types;
  /// The allowed values of each attribute that is restricted.
  std::map<std::string, llvm::json::Array> attributes;
  ShapeBounds shapes;
};

struct Device {
  /// The file that describes it.
  mlir::LocationAttr loc;
  /// Its part of that file; empty if it has none.
  llvm::json::Object source;
  std::string name;
  std::string driver;
  const DeviceBackend *backend = nullptr;
  /// By the name of a type.
  std::map<std::string, Performance> performance;
  std::vector<OpRule> ops;
  DeviceOptions options;
  DeviceCosts costs;
  /// Why its driver, when it was asked, refused some of the model's ops.
  llvm::DenseMap<mlir::Operation *, std::string> driverRefusals;
  /// As `NN_DEVICE_OPTIONAL`.
  bool isOptional = false;
};

struct Machine {
  std::vector<Device> devices;
  CpuSpeed cpu;

  /// The CPU comes after the last device.
  llvm::StringRef getName(size_t device) const;
};

/// Of the GPUs' drivers: whether a device that is no GPU counts.
inline constexpr llvm::StringLiteral kSoftwareOption = "software";

/// The built-in drivers' GPUs as optional devices, best first.
Machine describeUsualMachine(mlir::MLIRContext *context);

/// No devices if the path is empty, and the usual ones if it is "auto".
mlir::FailureOr<Machine> readDeviceFile(llvm::StringRef path,
                                        mlir::MLIRContext *context);

} // namespace nn

#endif // NN_DEVICES_DEVICEFILE_H
