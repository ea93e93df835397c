#ifndef NN_CODEGEN_COMMON_QUANTIZATION_MAGNITUDE_H
#define NN_CODEGEN_COMMON_QUANTIZATION_MAGNITUDE_H

#include "mlir/IR/Value.h"

namespace nn {

/// A bound on a tensor's elements, from the few ops that made it. It is
/// infinite if they do not show one, or do not rule out NaN.
double boundMagnitude(mlir::Value tensor);

} // namespace nn

#endif // NN_CODEGEN_COMMON_QUANTIZATION_MAGNITUDE_H
