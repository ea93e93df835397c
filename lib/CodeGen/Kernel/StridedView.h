// Reads a tensor through the ops that only rearrange it, with no copy.

#ifndef NN_CODEGEN_KERNEL_STRIDEDVIEW_H
#define NN_CODEGEN_KERNEL_STRIDEDVIEW_H

#include "nn/Dialect/IR/Tensors.h"

namespace nn::kernel {

struct StridedView {
  /// An axis is one of these, or several if a reshape has merged them.
  struct Run {
    Dim size, stride;
  };
  using Axis = llvm::SmallVector<Run, 1>;

  /// The tensor as it lies in memory.
  explicit StridedView(mlir::Value tensor)
      : StridedView(tensor, dimsOf(tensor)) {}
  StridedView(mlir::Value tensor, const Dims &shape);
  /// Of the earliest tensor of which `tensor` is a view.
  static StridedView find(mlir::Value tensor);

  // Each fails if no strides can do it.
  mlir::LogicalResult broadcast(const Dims &shape);
  mlir::LogicalResult reshape(const Dims &shape);

  mlir::Value base;
  Dim offset;
  /// Those of size 1 have no runs.
  llvm::SmallVector<Axis> axes;
};

} // namespace nn::kernel

#endif // NN_CODEGEN_KERNEL_STRIDEDVIEW_H
