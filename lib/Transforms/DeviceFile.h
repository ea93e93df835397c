// The devices of the target machine, as docs/devices.md describes them.
#ifndef NN_LIB_TRANSFORMS_DEVICEFILE_H
#define NN_LIB_TRANSFORMS_DEVICEFILE_H

#include "mlir/IR/Location.h"
#include "llvm/Support/JSON.h"

#include <map>

namespace nn {

/// Relative to the CPU, whose figures are 1. Lower is better.
struct Performance {
  double time = 1;
  double power = 1;
};

/// Some ops that a device takes.
struct OpRule {
  /// An op's name, or "*" for all.
  std::string name;
  /// Those allowed for the first input; any if empty.
  std::vector<std::string> types;
  /// The allowed values of each attribute that is restricted.
  std::map<std::string, llvm::json::Array> attributes;
};

struct Device {
  /// The file that describes it.
  mlir::LocationAttr loc;
  std::string name;
  std::string driver;
  /// By the name of a type.
  std::map<std::string, Performance> performance;
  std::vector<OpRule> ops;
  std::map<std::string, std::string> options;
};

/// No devices if the path is empty.
mlir::FailureOr<std::vector<Device>> readDeviceFile(llvm::StringRef path,
                                                    mlir::MLIRContext *context);

} // namespace nn

#endif // NN_LIB_TRANSFORMS_DEVICEFILE_H
