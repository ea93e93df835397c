#ifndef NN_TARGET_GPUPROGRAM_PROGRAMWRITER_H
#define NN_TARGET_GPUPROGRAM_PROGRAMWRITER_H

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "nn/Devices/Backend.h"
#include "nn/Runtime/gpu_program.h"

namespace nn {

/// The `nn_gpu_program` for the region's `nngpu.program`. `translate` gives its
/// kernels in `language`.
mlir::FailureOr<Payloads> writeGpuProgram(
    const PayloadRequest &request, nn_gpu_language language,
    llvm::function_ref<mlir::FailureOr<std::string>(mlir::gpu::GPUModuleOp)>
        translate);

} // namespace nn

#endif // NN_TARGET_GPUPROGRAM_PROGRAMWRITER_H
