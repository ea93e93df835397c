#ifndef NN_TARGET_CUDA_PTX_H
#define NN_TARGET_CUDA_PTX_H

#include "mlir/Dialect/GPU/IR/GPUDialect.h"

namespace nn {

/// Through LLVM's NVPTX back end.
mlir::FailureOr<std::string> compilePtx(mlir::gpu::GPUModuleOp source);

} // namespace nn

#endif // NN_TARGET_CUDA_PTX_H
