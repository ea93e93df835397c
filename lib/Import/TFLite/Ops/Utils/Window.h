#ifndef NN_IMPORT_TFLITE_OPS_UTILS_WINDOW_H
#define NN_IMPORT_TFLITE_OPS_UTILS_WINDOW_H

#include "Import/TFLite/Node.h"

namespace nn::tflite {

/// A window that slides over an image. Each pair is a height and a width.
struct Window {
  /// MediaPipe's custom ops number the modes as LiteRT's C structures do.
  static mlir::FailureOr<Padding> readCustomMode(Node &node, int32_t number);

  Padding mode;
  std::array<int64_t, 2> size;
  std::array<int64_t, 2> strides;
  std::array<int64_t, 2> dilations = {1, 1};

  mlir::LogicalResult check(Node &node) const;
  /// The padding above, below, left and right of an image of an NHWC shape.
  /// It checks the window first.
  mlir::FailureOr<Dims> getMargins(Node &node, const Dims &image) const;
  /// The same for a static shape.
  mlir::FailureOr<Shape> getPadding(Node &node,
                                    llvm::ArrayRef<int64_t> image) const;
};

} // namespace nn::tflite

#endif // NN_IMPORT_TFLITE_OPS_UTILS_WINDOW_H
