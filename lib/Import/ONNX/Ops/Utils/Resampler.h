#ifndef NN_IMPORT_ONNX_OPS_UTILS_RESAMPLER_H
#define NN_IMPORT_ONNX_OPS_UTILS_RESAMPLER_H

#include "Import/ONNX/Node.h"
#include "nn/Builders/Interpolation.h"

namespace nn::onnx {

/// What a Resize does to one axis. The tensors are scalars of the resampler's
/// real type.
struct ResizedAxis {
  Dim from, to;
  Expr scale;
  /// Whether `scale` is known to be `to / from`, with nothing rounded off.
  bool isExact;
  /// The part that is cropped, from 0 to 1. Null without cropping.
  mlir::Value start = {}, end = {};

  bool isUnchanged() const { return isExact && from == to && !start; }
};

/// Resizes tensors in the way that a node's attributes say.
class Resampler {
public:
  explicit Resampler(Node &node);

  bool crops() const { return mapping == "tf_crop_and_resize"; }
  /// In the type in which points are located: float64 to interpolate float64,
  /// and else float32.
  Expr toReal(mlir::Value tensor) const { return Expr(node, tensor).as(real); }
  Expr toReal(Dim size) const { return {node, node.sizes(real, {}, {size})}; }
  Expr resize(Expr input, llvm::SmallVector<ResizedAxis> axes) const;

private:
  Expr resizeInOrder(Expr input, llvm::ArrayRef<ResizedAxis> axes) const;
  /// Null unless `nn.resize` gives just what ONNX defines.
  mlir::Value resizeImage(Expr image, const ResizedAxis &rows,
                          const ResizedAxis &columns) const;
  bool repeatsPixels(const ResizedAxis &axis) const;

  /// Where each output lies in the input: [to].
  Expr locate(const ResizedAxis &axis) const;
  Expr roundToPixels(Expr points, const ResizedAxis &axis) const;
  Expr interpolate(Expr input, int64_t index, Expr points,
                   const ResizedAxis &axis) const;

  Node &node;
  llvm::StringRef mode, mapping, rounding;
  mlir::Type real;
  bool antialiases, excludesOutside;
  float cubicSlope, extrapolation;
};

} // namespace nn::onnx

#endif // NN_IMPORT_ONNX_OPS_UTILS_RESAMPLER_H
