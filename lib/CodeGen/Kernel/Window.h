// The geometry of convolutions, and of their packed weights.

#ifndef NN_CODEGEN_KERNEL_WINDOW_H
#define NN_CODEGEN_KERNEL_WINDOW_H

#include "nn/Dialect/IR/Tensors.h"

namespace nn::kernel {

/// Packed weights lie in panels of this many output channels. It suits every
/// instruction set, since a tile may take part of a panel, or several.
inline constexpr int64_t kPanelWidth = 16;

/// A window that slides along one axis of an image.
struct WindowAxis {
  Dim inputSize;
  int64_t taps = 1;
  int64_t stride = 1;
  int64_t dilation = 1;
  int64_t padBefore = 0;
  int64_t padAfter = 0;

  /// The rows (0) or the columns (1) of an op with NHWC `input`.
  template <typename Op>
  static WindowAxis of(Op op, int axis) {
    return {dimsOf(op.getInput())[1 + axis], op.getTaps()[axis],
            op.getStrides()[axis],           op.getDilations()[axis],
            op.getPadding()[2 * axis],       op.getPadding()[2 * axis + 1]};
  }

  int64_t getExtent() const { return (taps - 1) * dilation + 1; }
  Dim getOutputSize() const {
    return floorDiv(inputSize + padBefore + padAfter - getExtent(), stride) + 1;
  }
  bool isPadded() const { return padBefore || padAfter; }
  bool isPointwise() const { return taps == 1 && stride == 1 && !isPadded(); }
};

/// The [N, OH, OW] that a window op computes. Its result may have another
/// shape.
template <typename Op>
Dims getPixels(Op op) {
  return {dimsOf(op.getInput())[0], WindowAxis::of(op, 0).getOutputSize(),
          WindowAxis::of(op, 1).getOutputSize()};
}

} // namespace nn::kernel

#endif // NN_CODEGEN_KERNEL_WINDOW_H
