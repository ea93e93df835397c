// From a `gpu.module` to what a GPU's driver takes.
#ifndef NN_LIB_TARGET_GPU_H
#define NN_LIB_TARGET_GPU_H

#include "mlir/Dialect/GPU/IR/GPUDialect.h"

namespace nn {

/// It knows the ops that our kernels have, and emits an error for any other.
mlir::FailureOr<std::string> printOpenCl(mlir::gpu::GPUModuleOp module);

mlir::FailureOr<std::string> compilePtx(mlir::gpu::GPUModuleOp module);

} // namespace nn

#endif // NN_LIB_TARGET_GPU_H
