// Checks that several ops' shape inference shares. Each emits its own error.
#ifndef NN_DIALECT_IR_VERIFICATION_H
#define NN_DIALECT_IR_VERIFICATION_H

#include "nn/Dialect/IR/Ops.h"

namespace nn {

mlir::LogicalResult checkRank(mlir::Operation *op, llvm::StringRef role,
                              mlir::Value tensor, int64_t rank);
mlir::LogicalResult checkAxis(mlir::Operation *op, int64_t axis, int64_t rank);
/// Each of `values` lies in [least, kMaxDimension].
mlir::LogicalResult checkRange(mlir::Operation *op, SizeRules &rules,
                               llvm::StringRef name, const Dims &values,
                               int64_t least);
mlir::LogicalResult checkOnePerAxis(mlir::Operation *op, llvm::StringRef name,
                                    const Dims &values, int64_t rank);

/// Of an operand or result, quantised or not.
mlir::LogicalResult checkQuantization(mlir::Operation *op, mlir::Value tensor);

/// The NHWC shape with one pixel for each position of a sliding window.
mlir::FailureOr<Dims> inferWindowShape(mlir::Operation *op, SizeRules &rules,
                                       mlir::Value input,
                                       llvm::ArrayRef<int64_t> window,
                                       llvm::ArrayRef<int64_t> strides,
                                       llvm::ArrayRef<int64_t> dilations,
                                       llvm::ArrayRef<int64_t> padding);

} // namespace nn

#endif // NN_DIALECT_IR_VERIFICATION_H
