#ifndef NN_LIB_TARGET_CUSTOMPAYLOAD_H
#define NN_LIB_TARGET_CUSTOMPAYLOAD_H

#include "Model.h"

namespace nn {

/// The `nn_custom_op` for a region that holds an `nn.custom` op.
mlir::FailureOr<Model::Payload> makeCustomPayload(RegionOp region);

} // namespace nn

#endif // NN_LIB_TARGET_CUSTOMPAYLOAD_H
