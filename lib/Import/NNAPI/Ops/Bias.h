#ifndef NN_IMPORT_NNAPI_OPS_BIAS_H
#define NN_IMPORT_NNAPI_OPS_BIAS_H

#include "Import/NNAPI/Node.h"

namespace nn::nnapi {

/// Input 2 of a convolution or a fully connected layer.
mlir::Value getBias(Node &node, Dim channels);

} // namespace nn::nnapi

#endif // NN_IMPORT_NNAPI_OPS_BIAS_H
