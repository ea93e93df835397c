// The payloads that describe a region, for a driver to compile.
#ifndef NN_LIB_TARGET_PAYLOADS_H
#define NN_LIB_TARGET_PAYLOADS_H

#include "Model.h"

namespace nn {

/// The `nn_custom_op` for a region that holds an `nn.custom` op.
mlir::FailureOr<Model::Payload> makeCustomPayload(RegionOp region);

/// The region as an `nn_graph`. Emits an error if the format cannot hold it.
mlir::FailureOr<Model::Payload> makeGraphPayload(RegionOp region);

/// The `nn_gpu_program` for the region's `gpu.module`, which is among
/// `symbols`.
mlir::FailureOr<Model::Payload>
makeGpuPayload(RegionOp region, const mlir::SymbolTable &symbols, bool isCuda);

} // namespace nn

#endif // NN_LIB_TARGET_PAYLOADS_H
