// Quantised weights, biases and products.

#ifndef NN_BUILDERS_QUANTIZATION_H
#define NN_BUILDERS_QUANTIZATION_H

#include "nn/Dialect/Utils/GraphBuilder.h"

namespace nn {

/// The stored integers, if `value` is quantised.
mlir::Value toStorage(GraphBuilder &b, mlir::Value value);

/// Signed integers times one scale, or one for each index along `axis`. A
/// constant becomes a quantised one, so that products with it stay exact.
mlir::Value scaleIntegers(GraphBuilder &b, mlir::Value integers,
                          llvm::ArrayRef<double> scales, int64_t axis);

/// Joins weight matrices along axis 0, their output channels. Dequantised
/// constants stay so, with a scale for each channel.
mlir::Value concatWeights(GraphBuilder &b, mlir::ValueRange weights);

/// A product of real `input` and 8-bit weights, as dynamic-range models mean
/// it. The input is quantised to 8 bits at run time, with one scale for each
/// position on its first `outerAxes` axes. `multiply` takes that and builds the
/// product, without a bias; its result must keep those axes.
mlir::Value
multiplyInDynamicRange(GraphBuilder &b, mlir::Value input, int64_t outerAxes,
                       bool isAsymmetric,
                       llvm::function_ref<mlir::Value(mlir::Value)> multiply);

} // namespace nn

#endif // NN_BUILDERS_QUANTIZATION_H
