#ifndef NN_TARGET_CUDA_PTX_H
#define NN_TARGET_CUDA_PTX_H

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "nn/Runtime/gpu_program.h"

namespace nn {

/// Through LLVM's NVPTX back end.
/// Kernels with `nngpu.dot` come a second time, for cards with that
/// instruction.
mlir::FailureOr<std::string> compilePtx(mlir::gpu::GPUModuleOp source,
                                        std::vector<nn_gpu_shader> &shaders);

} // namespace nn

#endif // NN_TARGET_CUDA_PTX_H
