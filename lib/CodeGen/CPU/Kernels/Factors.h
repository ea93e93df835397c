// What each kernel asks of a multiplier.

#ifndef NN_CODEGEN_CPU_KERNELS_FACTORS_H
#define NN_CODEGEN_CPU_KERNELS_FACTORS_H

#include "TileProduct.h"

#include "nn/CodeGen/Kernel/Ops.h"

namespace nn::cpu {

Factors getFactors(kernel::ConvOp op);
Factors getFactors(kernel::DepthwiseOp op);
/// Whether one instruction takes several of the filter's rows.
bool stacksRows(kernel::DepthwiseOp op, const Isa &isa);
Factors getFactors(kernel::FlashAttentionOp op);
/// The codes take the place of the input, since x86 wants that unsigned.
Factors getFactors(kernel::BlockProductOp op, const Isa &isa);

/// `isa`, or the last of its bases that has all that `op` uses of it.
const Isa &findLeastIsa(const Isa &isa, kernel::KernelOp op);

} // namespace nn::cpu

#endif // NN_CODEGEN_CPU_KERNELS_FACTORS_H
