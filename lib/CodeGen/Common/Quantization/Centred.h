// Quantised tensors as kernels hold them.
#ifndef NN_CODEGEN_COMMON_QUANTIZATION_CENTRED_H
#define NN_CODEGEN_COMMON_QUANTIZATION_CENTRED_H

#include "nn/Dialect/Utils/Quantization.h"

namespace nn {

/// Plain integers, each the stored one less its zero point. Padding them is
/// plain zeros, and their products need no correction.
struct Centred {
  /// Of a quantised tensor; `values` is left null.
  explicit Centred(const Quantization &type);
  /// The same for a constant, with its values in the narrowest integers that
  /// have at least `leastBits`.
  static Centred ofConstant(GraphBuilder &b, mlir::Value constant,
                            unsigned leastBits);

  /// A constant of `element`s, into which the values wrap.
  static mlir::Value wrapConstant(GraphBuilder &b, mlir::Value constant,
                                  mlir::Type element);

  int64_t getMagnitude() const { return std::max(-min, max); }
  mlir::Type getElementType(mlir::Builder &b) const {
    return llvm::isInt<16>(min) && llvm::isInt<16>(max) ? b.getI16Type()
                                                        : b.getI32Type();
  }

  mlir::Value values;
  int64_t min, max;
};

/// How a quantised tensor lies in memory inside a region: as bytes if it can,
/// and otherwise centred.
struct Holding {
  Holding(const Quantization &type, bool signedBytes);

  mlir::Type element;
  /// What it holds for the real number 0.
  int64_t zero = 0;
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
