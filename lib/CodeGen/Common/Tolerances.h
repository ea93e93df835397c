#ifndef NN_CODEGEN_COMMON_TOLERANCES_H
#define NN_CODEGEN_COMMON_TOLERANCES_H

#include "nn/Dialect/IR/Schedule.h"

namespace nn {

/// Lets the device's results differ from the CPU's as much as they do when one
/// of the two rounds its factors to `precision`.
void widenTolerance(DeviceOp device, llvm::StringRef precision);

} // namespace nn

#endif // NN_CODEGEN_COMMON_TOLERANCES_H
