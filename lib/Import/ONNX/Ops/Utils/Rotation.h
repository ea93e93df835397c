#ifndef NN_IMPORT_ONNX_OPS_UTILS_ROTATION_H
#define NN_IMPORT_ONNX_OPS_UTILS_ROTATION_H

#include "Import/ONNX/Node.h"
#include "nn/Builders/Expr.h"

namespace nn::onnx {

/// A rotary embedding of the first `size` elements of each head.
class Rotation {
public:
  /// Without `positions`, the tables have a row for each of `length` positions.
  Rotation(Node &node, mlir::Value cosines, mlir::Value sines,
           mlir::Value positions, Dim length, Dim size);

  /// To [batch, heads, length, head size]. A pair is two neighbours, or else an
  /// element of each half.
  Expr apply(Expr x, bool isInterleaved) const;

private:
  Dim half;
  Expr cosines, sines;
};

} // namespace nn::onnx

#endif // NN_IMPORT_ONNX_OPS_UTILS_ROTATION_H
