// Finds the bytes behind the factors of an integer product.

#ifndef NN_CODEGEN_KERNEL_BYTES_H
#define NN_CODEGEN_KERNEL_BYTES_H

#include "nn/Dialect/Utils/GraphBuilder.h"

namespace nn::kernel {

/// An i16 tensor, as `bytes` less a zero point.
struct ShiftedBytes {
  /// Builds the bytes, with the sign that the target multiplies. Null if
  /// `centred` is not made that way.
  static std::optional<ShiftedBytes> find(GraphBuilder &b, mlir::Value centred,
                                          bool signedBytes);

  /// Null if only a run can tell.
  std::optional<int32_t> getKnownZero() const;

  mlir::Value bytes;
  /// An i32 scalar.
  mlir::Value zero;
};

/// Constant weights as i8, to each of which `offset` is to be added.
struct ByteWeights {
  /// Null if they are not constant, or span more than a byte does.
  static std::optional<ByteWeights> find(GraphBuilder &b, mlir::Value weights);

  mlir::Value values;
  int32_t offset = 0;
};

} // namespace nn::kernel

#endif // NN_CODEGEN_KERNEL_BYTES_H
