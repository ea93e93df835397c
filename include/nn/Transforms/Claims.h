#ifndef NN_TRANSFORMS_CLAIMS_H
#define NN_TRANSFORMS_CLAIMS_H

#include "mlir/IR/Location.h"

namespace nn {

/// For a model that will not reach partitioning, which would say the same: an
/// error at each custom op, given by name, that no device in the file names.
/// The path may be empty.
void reportUnclaimedOps(
    llvm::ArrayRef<std::pair<mlir::Location, std::string>> customOps,
    llvm::StringRef deviceFile);

} // namespace nn

#endif // NN_TRANSFORMS_CLAIMS_H
