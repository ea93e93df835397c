// The layers that quantised and fused ops share with their plain forms. Each
// reads the node's attributes, and gives null after an error.
#ifndef NN_IMPORT_ONNX_OPS_UTILS_LAYERS_H
#define NN_IMPORT_ONNX_OPS_UTILS_LAYERS_H

#include "Import/ONNX/Node.h"

namespace nn::onnx {

/// Conv. An int16 input, with an int8 or int16 filter, gives int32.
mlir::Value convolve(Node &node, mlir::Value input, mlir::Value filter,
                     mlir::Value bias);

/// AveragePool, and the global pools, of a channels-last tensor.
mlir::Value poolAverages(Node &node, mlir::Value image);
mlir::Value poolGlobally(Node &node, mlir::Value image, Reduction kind);

} // namespace nn::onnx

#endif // NN_IMPORT_ONNX_OPS_UTILS_LAYERS_H
