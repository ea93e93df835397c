#ifndef NN_DIALECT_UTILS_GRAPHBUILDER_H
#define NN_DIALECT_UTILS_GRAPHBUILDER_H

#include "mlir/IR/Builders.h"
#include "nn/Dialect/IR/Ops.h"

namespace nn {

/// Builds graph ops, inferring their shapes and verifying them as it goes. An
/// op on plain constants is folded, so that computed shapes are constants. So
/// is arithmetic on `nn.sizes`, so that dynamic shapes stay symbolic.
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
  /// Starts an error, and makes `hasFailed()` hold.
  mlir::InFlightDiagnostic fail();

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
  mlir::Value iota(Dim count, int64_t axis = 0, int64_t rank = 1);

  /// A tensor of any plain type that holds `values`, static or not.
  mlir::Value sizes(mlir::Type element, llvm::ArrayRef<int64_t> shape,
                    const Dims &values);
  /// `value` as a scalar with the elements of `other`.
  mlir::Value sizeLike(mlir::Value other, Dim value);
  /// The elements of an integer or boolean tensor of static shape, clamped to
  /// `kMaxSizeValue`. Each that only a run can tell becomes a new symbol.
  mlir::FailureOr<Dims> readDims(mlir::Value tensor);

  // These make a run end with the caller's error, which names the node. What
  // fails for certain is an error at once, and what cannot fail adds no op.

  /// "`subject` is 7, but must lie between `low` and `high`"
  void checkRange(mlir::Value integers, Dim low, Dim high,
                  const llvm::Twine &subject);
  void checkRange(Dim value, Dim low, Dim high, const llvm::Twine &subject);
  /// Fails with `message` unless all of `booleans` are true.
  void check(mlir::Value booleans, const llvm::Twine &message);

  // These add no op where nothing would change, and fold constants.
  mlir::Value reshape(mlir::Value input, const Dims &shape);
  mlir::Value broadcast(mlir::Value input, const Dims &shape);
  mlir::Value transpose(mlir::Value input, llvm::ArrayRef<int64_t> permutation);
  mlir::Value slice(mlir::Value input, const Dims &starts, const Dims &sizes,
                    const Dims &strides = {});
  mlir::Value concat(mlir::ValueRange inputs, int64_t axis);
  mlir::Value padWithZeros(mlir::Value input, const Dims &low,
                           const Dims &high);

  mlir::Value convert(mlir::Value input, mlir::Type element);

  mlir::Value compare(mlir::Value lhs, Comparison comparison, mlir::Value rhs);
  mlir::Value select(mlir::Value condition, mlir::Value lhs, mlir::Value rhs);
  mlir::Value clamp(mlir::Value input, float min, float max);
  mlir::Value activate(mlir::Value input, Activation activation);

private:
  mlir::Value finish(mlir::Operation *op);
  mlir::Value folded(mlir::Value value);
  mlir::Value shortenSizes(mlir::Value value);
  Dim readElement(mlir::Value tensor, int64_t index);

  bool failed = false;
  mlir::Value newest;
};

} // namespace nn

#endif // NN_DIALECT_UTILS_GRAPHBUILDER_H
