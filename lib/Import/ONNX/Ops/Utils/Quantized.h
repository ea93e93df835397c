// ONNX's quantised tensors, which are plain integers with their scale and zero
// point beside them. These functions give null after an error.
#ifndef NN_IMPORT_ONNX_OPS_UTILS_QUANTIZED_H
#define NN_IMPORT_ONNX_OPS_UTILS_QUANTIZED_H

#include "Import/ONNX/Node.h"
#include "nn/Builders/Expr.h"

namespace nn::onnx {

/// real = scale * (stored - zero point)
struct Encoding {
  /// Inputs `first` and `first + 1`.
  static Encoding read(Node &node, size_t first, int64_t axis = -1) {
    return {node.input(first), node.input(first + 1), axis};
  }

  mlir::Value scale;
  /// Null for zero.
  mlir::Value zeroPoint;
  /// What a list of scales runs along.
  int64_t axis = -1;
  /// If not 0, each scale serves this many elements of the axis.
  int64_t blockSize = 0;
  /// The float type in which encoding divides by the scale.
  DataType precision = DataType::Float;
};

// Constant encodings become the dialect's quantised types where they can, and
// all others plain arithmetic.
Expr decode(Node &node, mlir::Value stored, const Encoding &encoding,
            DataType type = DataType::Undefined);
mlir::Value encode(Node &node, mlir::Value real, const Encoding &encoding,
                   DataType type);

/// Input `first`, by the encoding that follows it.
inline Expr decodeInput(Node &node, size_t first, int64_t axis = -1) {
  return decode(node, node.input(first), Encoding::read(node, first + 1, axis));
}

/// As uint8, with a scale and zero point from the tensor's own range.
std::pair<mlir::Value, Encoding> encodeDynamically(Expr real);

/// 8-bit weights, [..., inputs, outputs], ready for exact products.
class IntegerWeights {
public:
  /// The zero point is optional, and may differ by column.
  IntegerWeights(Node &node, mlir::Value stored, mlir::Value zeroPoint);

  /// The int32 product of a matrix, less its optional zero point, with these.
  /// `product` builds that of int16 rows and int8 or int16 columns.
  Expr multiply(
      Expr stored, mlir::Value zeroPoint,
      llvm::function_ref<mlir::Value(mlir::Value, mlir::Value)> product) const;

private:
  mlir::Value values;
  /// What each column of `values` lacks, or null.
  mlir::Value shift;
};

/// The float32 product of two matrices of 8-bit integers, by their encodings.
Expr multiplyEncoded(Node &node, mlir::Value lhs, const Encoding &rows,
                     mlir::Value rhs, const Encoding &columns);

} // namespace nn::onnx

#endif // NN_IMPORT_ONNX_OPS_UTILS_QUANTIZED_H
