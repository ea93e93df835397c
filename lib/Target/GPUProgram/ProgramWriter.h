#ifndef NN_TARGET_GPUPROGRAM_PROGRAMWRITER_H
#define NN_TARGET_GPUPROGRAM_PROGRAMWRITER_H

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "nn/Devices/Backend.h"
#include "nn/Runtime/gpu_program.h"

namespace nn {

/// In each of the kernel's groups.
int32_t countThreads(mlir::gpu::GPUFuncOp kernel);

using GpuTranslator =
    llvm::function_ref<mlir::FailureOr<std::string>(mlir::gpu::GPUModuleOp)>;

/// The `nn_gpu_program` for the region's `nngpu.program`. `translate` gives its
/// kernels in `language`, and may fill `shaders`.
mlir::FailureOr<Payloads>
writeGpuProgram(const PayloadRequest &request, nn_gpu_language language,
                GpuTranslator translate,
                const std::vector<nn_gpu_shader> &shaders = {});

} // namespace nn

#endif // NN_TARGET_GPUPROGRAM_PROGRAMWRITER_H
