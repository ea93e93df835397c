#ifndef NN_CODEGEN_CPU_KERNELS_RECURRENCE_H
#define NN_CODEGEN_CPU_KERNELS_RECURRENCE_H

#include "nn/CodeGen/Kernel/Ops.h"

namespace nn::cpu {

/// More rows use each weight often enough as it is.
inline constexpr int64_t kMaxRecurrentRows = 8;

/// The weights of a product that runs again and again, or null. It reads them
/// backwards every other time, and so starts with those that are still cached.
mlir::Value findRecurrentWeights(kernel::KernelOp op);

} // namespace nn::cpu

#endif // NN_CODEGEN_CPU_KERNELS_RECURRENCE_H
