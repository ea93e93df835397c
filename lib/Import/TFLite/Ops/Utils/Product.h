// What convolutions and matrix products share in every quantisation scheme.
#ifndef NN_IMPORT_TFLITE_OPS_UTILS_PRODUCT_H
#define NN_IMPORT_TFLITE_OPS_UTILS_PRODUCT_H

#include "Import/TFLite/Node.h"
#include "nn/Builders/Complex.h"

namespace nn::tflite {

struct Product {
  /// Positions among the node's inputs. The bias may be absent.
  size_t input, weights, bias;
  /// How a dynamic-range model quantises the input; see multiplyInDynamicRange.
  bool isAsymmetric;
  int64_t outerAxes = 1;
};

/// An input of a dynamic-range op, as real numbers. Early converters labelled
/// such weights uint8, though they are signed.
mlir::Value getHybridWeights(Node &node, size_t index);

using BuildProduct = llvm::function_ref<mlir::Value(
    mlir::Value input, mlir::Value weights, mlir::Value bias, Activation)>;

/// Sets the node's result to what `build` makes of real operands. `input` is
/// the node's own, perhaps with its elements moved.
mlir::LogicalResult yieldProduct(Node &node, const Product &product,
                                 mlir::Value input,
                                 ActivationFunctionType function,
                                 BuildProduct build);

} // namespace nn::tflite

#endif // NN_IMPORT_TFLITE_OPS_UTILS_PRODUCT_H
