#ifndef NN_BUILDERS_NORMALIZATION_H
#define NN_BUILDERS_NORMALIZATION_H

#include "nn/Dialect/Utils/GraphBuilder.h"

namespace nn {

/// The Euclidean length along `axis`, but at least 1e-6.
mlir::Value getNorm(GraphBuilder &b, mlir::Value input, int64_t axis);

/// `x / (bias + alpha * s) ^ beta`, where `s` sums the squares within `radius`.
mlir::Value normalizeResponse(GraphBuilder &b, mlir::Value input, int64_t axis,
                              int64_t radius, mlir::Value bias,
                              mlir::Value alpha, mlir::Value beta);

} // namespace nn

#endif // NN_BUILDERS_NORMALIZATION_H
