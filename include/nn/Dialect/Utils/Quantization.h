// Reading quantised types and constants, and building with them.
#ifndef NN_DIALECT_UTILS_QUANTIZATION_H
#define NN_DIALECT_UTILS_QUANTIZATION_H

#include "nn/Dialect/Utils/GraphBuilder.h"

namespace nn {

/// A quantised element type, the same way whether it is per tensor or per axis.
struct Quantization {
  /// Null for a type that is not quantised.
  static std::optional<Quantization> of(mlir::Type element);
  static std::optional<Quantization> of(mlir::Value tensor) {
    return of(elementTypeOf(tensor));
  }
  /// With the whole range of `storage`.
  static Quantization storedAs(mlir::IntegerType storage);
  mlir::Type getType() const;

  double getScale(int64_t channel = 0) const {
    return scales[axis ? channel : 0];
  }
  int64_t getZeroPoint(int64_t channel = 0) const {
    return zeroPoints[axis ? channel : 0];
  }
  /// Only constants may be quantised along an axis, or in more than 16 bits.
  bool isForConstantsOnly() const { return axis || storage.getWidth() > 16; }

  /// Signless or unsigned, as a plain tensor of the stored integers has it.
  mlir::IntegerType storage;
  int64_t min = 0, max = 0;
  /// One of each, or one for each index along `axis`.
  llvm::SmallVector<double> scales{1.0};
  llvm::SmallVector<int64_t> zeroPoints{0};
  std::optional<int64_t> axis = std::nullopt;
};

/// Calls `visit` for each element of a quantised constant, in order, with its
/// stored integer less its zero point, and its index along the quantised axis.
void forEachCentred(
    mlir::Value constant,
    llvm::function_ref<void(int64_t centred, int64_t channel)> visit);

/// The quantised tensor that `real` is the `nn.dequantize` of, or null.
mlir::Value getQuantizedSource(mlir::Value real);

// Like the builder's own methods, these give null once it has failed.

/// `value` itself, unless it is quantised.
mlir::Value dequantize(GraphBuilder &b, mlir::Value value);
mlir::Value quantize(GraphBuilder &b, mlir::Value real, mlir::Type element);

} // namespace nn

#endif // NN_DIALECT_UTILS_QUANTIZATION_H
