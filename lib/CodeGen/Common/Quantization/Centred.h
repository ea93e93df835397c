// Quantised tensors as kernels hold them.
#ifndef NN_CODEGEN_COMMON_QUANTIZATION_CENTRED_H
#define NN_CODEGEN_COMMON_QUANTIZATION_CENTRED_H

#include "nn/Dialect/Utils/Quantization.h"

namespace nn {

/// Plain integers, each the stored one less its zero point. Those of an 8-bit
/// tensor are i16, which is what the multiply-add instructions take. So a
/// kernel's epilogue widens each element once, padding is plain zeros, and no
/// product needs a correction for zero points.
struct Centred {
  /// Of a quantised tensor; `values` is left null.
  explicit Centred(const Quantization &type);
  /// The same for a constant, with its values in the narrowest integers that
  /// have at least `leastBits`.
  static Centred ofConstant(GraphBuilder &b, mlir::Value constant,
                            unsigned leastBits);

  int64_t getMagnitude() const { return std::max(-min, max); }
  mlir::Type getElementType(mlir::Builder &b) const {
    return llvm::isInt<16>(min) && llvm::isInt<16>(max) ? b.getI16Type()
                                                        : b.getI32Type();
  }

  mlir::Value values;
  int64_t min, max;
};

/// Real numbers, as `values` times a scale for each channel or one for all.
/// Keeping the scale apart lets it merge with the next one.
struct Scaled {
  /// The real numbers, divided by `divisor`.
  mlir::Value evaluate(GraphBuilder &b, double divisor = 1) const;

  mlir::Value values;
  llvm::SmallVector<double> scales{1.0};
};

/// The result of a contraction of quantised factors, before its activation and
/// with exact sums. Null where its factors' types do not allow that.
std::optional<Scaled>
multiplyExactly(GraphBuilder &b, mlir::Operation *op,
                llvm::function_ref<Centred(mlir::Value)> getInput,
                llvm::function_ref<Centred(mlir::Value)> getWeights,
                llvm::function_ref<mlir::Value(mlir::Value)> getReal);

} // namespace nn

#endif // NN_CODEGEN_COMMON_QUANTIZATION_CENTRED_H
