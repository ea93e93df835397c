#ifndef NN_TRANSFORMS_CLAIMS_H
#define NN_TRANSFORMS_CLAIMS_H

#include "mlir/IR/Block.h"
#include "mlir/IR/Location.h"

#include <map>

namespace nn {

/// For a model that will not reach partitioning, which would say the same: an
/// error at each custom op, given by name, that no device in the file names.
/// The path may be empty.
void reportUnclaimedOps(
    llvm::ArrayRef<std::pair<mlir::Location, std::string>> customOps,
    llvm::StringRef deviceFile);

/// A device of a device file, and what it would not do for a graph.
struct DeviceOffer {
  std::string name, driver;
  std::map<std::string, std::string> options;
  /// The names of the custom ops that it takes, where "*" is all.
  std::vector<std::string> claims;
  /// Of the ops that it cannot run.
  std::vector<mlir::Location> refusals;
};

/// `graph` is simplified, or null.
mlir::FailureOr<llvm::SmallVector<DeviceOffer, 0>>
surveyDevices(llvm::StringRef deviceFile, mlir::MLIRContext *context,
              mlir::Block *graph);

} // namespace nn

#endif // NN_TRANSFORMS_CLAIMS_H
