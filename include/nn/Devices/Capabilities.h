// Which ops a device takes, by its device file's rules, its back end and its
// driver's answers.

#ifndef NN_DEVICES_CAPABILITIES_H
#define NN_DEVICES_CAPABILITIES_H

#include "nn/Devices/DeviceFile.h"

namespace nn {

/// The type by which a device file speaks of an op: that of its first input.
llvm::StringRef getTypeName(mlir::Operation *op);

/// Why the device cannot run the op, as in "does not take it", or empty.
std::string findRefusal(const Device &device, mlir::Operation *op);

/// Emits an error if a rule for the op allows values of the wrong kind, which
/// would never match. Only an op can show which kind is right.
mlir::LogicalResult verifyRules(const Device &device, mlir::Operation *op);

/// The names of the custom ops that the device takes, where "*" is all.
std::vector<std::string> getClaimedCustomOps(const Device &device);

/// Starts the error for a custom op that no device takes.
mlir::InFlightDiagnostic refuseCustomOp(mlir::Location loc,
                                        llvm::StringRef name);

/// For a model that will not reach partitioning, which would say the same: an
/// error at each custom op, given by name, that no device in the file names.
/// The path may be empty.
void reportUnclaimedOps(
    llvm::ArrayRef<std::pair<mlir::Location, std::string>> customOps,
    llvm::StringRef deviceFile);

} // namespace nn

#endif // NN_DEVICES_CAPABILITIES_H
