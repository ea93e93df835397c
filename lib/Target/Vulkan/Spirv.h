#ifndef NN_TARGET_VULKAN_SPIRV_H
#define NN_TARGET_VULKAN_SPIRV_H

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "nn/Runtime/gpu_program.h"

namespace nn {

/// Gives the SPIR-V modules one after another, and describes each in `shaders`.
/// It knows the ops that our kernels have, and emits an error for any other.
mlir::FailureOr<std::string> compileSpirv(mlir::gpu::GPUModuleOp module,
                                          std::vector<nn_gpu_shader> &shaders);

} // namespace nn

#endif // NN_TARGET_VULKAN_SPIRV_H
