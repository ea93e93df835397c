#ifndef NN_DIALECT_UTILS_WEIGHTCOLLECTOR_H
#define NN_DIALECT_UTILS_WEIGHTCOLLECTOR_H

#include "mlir/IR/BuiltinOps.h"

namespace nn {

/// Folding leaves a blob behind for each step, and a context never frees one.
/// This erases a module's unused constants, makes large equal ones share a
/// blob, and frees the blobs that nothing in or around it refers to. The
/// context must hold no other module.
class WeightCollector {
public:
  explicit WeightCollector(mlir::ModuleOp module) : module(module) {}

  void collect();
  /// Counts `op`'s constants as about to be rewritten, and collects before that
  /// once enough were. It may erase any unused constant.
  void beforeRewriting(mlir::Operation *op);

private:
  mlir::ModuleOp module;
  int64_t rewrittenBytes = 0;
};

} // namespace nn

#endif // NN_DIALECT_UTILS_WEIGHTCOLLECTOR_H
