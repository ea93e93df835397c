// Searches, scans and products along an axis.

#ifndef NN_BUILDERS_REDUCTIONS_H
#define NN_BUILDERS_REDUCTIONS_H

#include "nn/Dialect/Utils/GraphBuilder.h"

namespace nn {

/// The first int32 index of the `Max` or `Min` on `axis`, which keeps size 1. A
/// NaN is both.
mlir::Value findExtreme(GraphBuilder &b, mlir::Value input, Reduction kind,
                        int64_t axis);

mlir::Value sumCumulatively(GraphBuilder &b, mlir::Value input, int64_t axis,
                            bool isExclusive, bool isReversed);

/// The same for products, as a loop.
mlir::Value multiplyCumulatively(GraphBuilder &b, mlir::Value input,
                                 int64_t axis, bool isExclusive,
                                 bool isReversed);

/// A matrix product of the types that `nn.matmul` has no kernel for.
mlir::Value multiplyBySumming(GraphBuilder &b, mlir::Value lhs,
                              mlir::Value rhs);

} // namespace nn

#endif // NN_BUILDERS_REDUCTIONS_H
