// The sliding windows of convolutions and pools.
#ifndef NN_IMPORT_ONNX_OPS_UTILS_WINDOW_H
#define NN_IMPORT_ONNX_OPS_UTILS_WINDOW_H

#include "Import/ONNX/Node.h"
#include "nn/Builders/Complex.h"
#include "nn/Builders/Expr.h"

namespace nn::onnx {

/// Each list has an entry for each axis of the image.
struct Window {
  /// From the attributes "strides", "dilations", "pads" and "auto_pad".
  static mlir::FailureOr<Window> read(Node &node, const Dims &image,
                                      const Dims &kernel);

  int64_t getRank() const { return std::ssize(image); }
  Dim getExtent(int64_t axis) const {
    return (kernel[axis] - 1) * dilations[axis] + 1;
  }
  Dims getOutput() const;
  bool hasStaticPadding() const { return before.join(after).isStatic(); }

  /// The position on `axis` of each output's each tap: int32 [outputs, taps].
  Expr locateTaps(GraphBuilder &b, int64_t axis) const;
  /// The same for each axis, shaped to broadcast to [outputs..., taps...].
  llvm::SmallVector<mlir::Value> locateAllTaps(GraphBuilder &b) const;

  /// Writes the padding into a channels-last tensor, and takes it out of this
  /// window. A null `filler` is zero.
  mlir::Value applyPadding(GraphBuilder &b, mlir::Value tensor,
                           mlir::Value filler);
  /// The same window on an image with a new first axis of size 1.
  Window withUnitAxis() const;
  Window withoutFirstAxis() const;
  /// Above, below, left and right, for two axes.
  Shape getPadding2D() const {
    return Dims{before[0], after[0], before[1], after[1]}.getStatic();
  }

  Dims image, kernel, before, after;
  Shape strides, dilations;
  /// Whether the padding makes the output the image divided by the strides.
  bool isSame = false;
};

/// An attribute of `count` integers, none below `least`, which is the default.
mlir::FailureOr<Shape> readPerAxis(Node &node, llvm::StringRef name,
                                   int64_t count, int64_t least);

/// A filter, [O, C, ...], with the sizes that "kernel_shape" states, if any.
mlir::Value withStatedKernel(Node &node, mlir::Value filter);

} // namespace nn::onnx

#endif // NN_IMPORT_ONNX_OPS_UTILS_WINDOW_H
