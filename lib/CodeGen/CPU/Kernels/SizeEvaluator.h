#ifndef NN_CODEGEN_CPU_KERNELS_SIZEEVALUATOR_H
#define NN_CODEGEN_CPU_KERNELS_SIZEEVALUATOR_H

#include "mlir/IR/Builders.h"
#include "nn/Dialect/Shape/Dim.h"

namespace nn::cpu {

/// Emits code for expressions of symbols, each once. It gives i64 values. A
/// copy remembers what was emitted before it was made, which suits nested
/// blocks.
class SizeEvaluator {
public:
  using Builder = mlir::ImplicitLocOpBuilder;

  void bind(const Atom *symbol, mlir::Value value) { atoms[symbol] = value; }
  bool isBound(const Atom *symbol) const { return atoms.contains(symbol); }
  bool canEvaluate(const Dims &sizes) const;
  /// With `overflows`, it adds a flag there for each step that may overflow.
  mlir::Value evaluate(Builder &b, Dim size,
                       llvm::SmallVectorImpl<mlir::Value> *overflows = nullptr);

private:
  mlir::Value evaluate(Builder &b, const Atom *atom,
                       llvm::SmallVectorImpl<mlir::Value> *overflows);

  llvm::DenseMap<const Atom *, mlir::Value> atoms;
  /// By their terms, which are unique, and their constant.
  llvm::DenseMap<std::pair<const Term *, int64_t>, mlir::Value> sums;
};

} // namespace nn::cpu

#endif // NN_CODEGEN_CPU_KERNELS_SIZEEVALUATOR_H
