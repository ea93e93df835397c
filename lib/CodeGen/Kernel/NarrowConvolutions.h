#ifndef NN_CODEGEN_KERNEL_NARROWCONVOLUTIONS_H
#define NN_CODEGEN_KERNEL_NARROWCONVOLUTIONS_H

#include "nn/Dialect/IR/Ops.h"

namespace nn::kernel {

/// A convolution with few output channels leaves most lanes idle. So each
/// column of its filter gets channels of its own, and their shifted results are
/// added.
mlir::WalkResult widenIfNarrow(Conv2DOp op);

} // namespace nn::kernel

#endif // NN_CODEGEN_KERNEL_NARROWCONVOLUTIONS_H
