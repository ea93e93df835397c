#ifndef NN_LIB_CODEGEN_GPU_PROGRAMBUILDER_H
#define NN_LIB_CODEGEN_GPU_PROGRAMBUILDER_H

#include "nn/CodeGen/GPU/GpuBackend.h"

namespace nn {

/// Makes a `gpu.module` and an `nngpu.program` of a region whose kernels are
/// formed and planned.
mlir::LogicalResult buildGpuProgram(mlir::OpBuilder b, RegionOp region,
                                    const GpuTarget &target);

} // namespace nn

#endif // NN_LIB_CODEGEN_GPU_PROGRAMBUILDER_H
