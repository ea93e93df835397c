// Brings .mlir files that release 0.1.0 wrote during code generation up to
// date.

#ifndef NN_CODEGEN_UPGRADE_H
#define NN_CODEGEN_UPGRADE_H

#include "mlir/IR/DialectRegistry.h"
#include "mlir/IR/Operation.h"

namespace nn {

/// Lets the parser read their ops.
void registerLegacyOps(mlir::DialectRegistry &registry);

/// Rewrites those ops and their attributes. Other IR stays as it is.
mlir::LogicalResult upgradeLegacyIR(mlir::Operation *root);

} // namespace nn

#endif // NN_CODEGEN_UPGRADE_H
