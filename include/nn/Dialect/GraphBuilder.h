#ifndef NN_DIALECT_GRAPHBUILDER_H
#define NN_DIALECT_GRAPHBUILDER_H

#include "mlir/IR/Builders.h"
#include "nn/Dialect/Ops.h"

namespace nn {

/// Builds graph ops, inferring their shapes and verifying them as it goes. An
/// op on plain constants is folded, so that computed shapes are constants.
///
/// An op that is not valid is reported at the builder's location, and its value
/// is null. From then on `hasFailed()` holds and every op is null, so a
/// decomposition is checked once, at its end. Only code that asks for a value's
/// type must check earlier.
class GraphBuilder : public mlir::ImplicitLocOpBuilder {
public:
  using ImplicitLocOpBuilder::ImplicitLocOpBuilder;
  /// Inserts before `op`, at its location.
  explicit GraphBuilder(mlir::Operation *op)
      : ImplicitLocOpBuilder(op->getLoc(), op) {}

  bool hasFailed() const { return failed; }

  /// An op whose result has `element`s. `args` are its operands and attributes,
  /// in the order of its definition.
  template <typename Op, typename... Args>
  mlir::Value makeAs(mlir::Type element, Args &&...args) {
    if (failed)
      return {};
    return finish(Op::create(*this, mlir::RankedTensorType::get({}, element),
                             std::forward<Args>(args)...));
  }
  /// An op whose result has the elements of its first operand.
  template <typename Op, typename... Args>
  mlir::Value make(mlir::Value first, Args &&...args) {
    if (failed)
      return {};
    return makeAs<Op>(elementTypeOf(first), first, std::forward<Args>(args)...);
  }

  mlir::Value constant(mlir::RankedTensorType type, llvm::ArrayRef<char> bytes);
  mlir::Value constant(mlir::RankedTensorType type, mlir::ElementsAttr data);
  mlir::Value floats(llvm::ArrayRef<int64_t> shape,
                     llvm::ArrayRef<float> values);
  mlir::Value scalar(float value) { return floats({}, value); }

  /// A constant of any plain type, to which `values` are cast.
  mlir::Value integers(mlir::Type element, llvm::ArrayRef<int64_t> shape,
                       llvm::ArrayRef<int64_t> values);
  /// `value` as a scalar with the elements of `other`.
  mlir::Value like(mlir::Value other, double value);
  /// The int32 constant 0, 1, 2 ..., along one of `rank` axes.
  mlir::Value iota(int64_t count, int64_t axis = 0, int64_t rank = 1);

  // These add no op where nothing would change, and fold constants.
  mlir::Value reshape(mlir::Value input, llvm::ArrayRef<int64_t> shape);
  mlir::Value broadcast(mlir::Value input, llvm::ArrayRef<int64_t> shape);
  mlir::Value transpose(mlir::Value input, llvm::ArrayRef<int64_t> permutation);
  mlir::Value slice(mlir::Value input, llvm::ArrayRef<int64_t> starts,
                    llvm::ArrayRef<int64_t> sizes,
                    llvm::ArrayRef<int64_t> strides = {});
  mlir::Value concat(mlir::ValueRange inputs, int64_t axis);
  mlir::Value padWithZeros(mlir::Value input, llvm::ArrayRef<int64_t> low,
                           llvm::ArrayRef<int64_t> high);

  mlir::Value convert(mlir::Value input, mlir::Type element);

  mlir::Value compare(mlir::Value lhs, Comparison comparison, mlir::Value rhs);
  mlir::Value select(mlir::Value condition, mlir::Value lhs, mlir::Value rhs);
  mlir::Value clamp(mlir::Value input, float min, float max);
  mlir::Value activate(mlir::Value input, Activation activation);

private:
  mlir::Value finish(mlir::Operation *op);
  mlir::Value folded(mlir::Value value);

  bool failed = false;
};

} // namespace nn

#endif // NN_DIALECT_GRAPHBUILDER_H
