#ifndef NN_TARGET_OPENCL_OPENCLPRINTER_H
#define NN_TARGET_OPENCL_OPENCLPRINTER_H

#include "mlir/Dialect/GPU/IR/GPUDialect.h"

namespace nn {

/// It knows the ops that our kernels have, and emits an error for any other.
mlir::FailureOr<std::string> printOpenCl(mlir::gpu::GPUModuleOp module);

} // namespace nn

#endif // NN_TARGET_OPENCL_OPENCLPRINTER_H
