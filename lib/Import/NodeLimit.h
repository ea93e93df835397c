#ifndef NN_LIB_IMPORT_NODELIMIT_H
#define NN_LIB_IMPORT_NODELIMIT_H

#include "mlir/IR/Diagnostics.h"

namespace nn {

inline mlir::LogicalResult checkNodeCount(int64_t count,
                                          mlir::Location location) {
  constexpr int64_t maxNodes = 1 << 18;
  if (count <= maxNodes)
    return mlir::success();
  return emitError(location) << "the model has " << count
                             << " nodes, past the limit of " << maxNodes;
}

} // namespace nn

#endif // NN_LIB_IMPORT_NODELIMIT_H
