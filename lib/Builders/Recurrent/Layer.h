// What the recurrent layers have in common.
#ifndef NN_BUILDERS_RECURRENT_LAYER_H
#define NN_BUILDERS_RECURRENT_LAYER_H

#include "nn/Builders/Complex.h"
#include "nn/Builders/Recurrent.h"

namespace nn::recurrent {

/// Compares shapes, and reports the first that is wrong.
class ShapeCheck {
public:
  /// In an expected shape.
  static constexpr int64_t kAny = mlir::ShapedType::kDynamic;

  explicit ShapeCheck(GraphBuilder &b) : b(b) {}

  /// Returns the tensor's shape, or `shape` once anything was wrong.
  Shape require(mlir::Value tensor, const llvm::Twine &role,
                llvm::ArrayRef<int64_t> shape, bool isSequence = false);
  void allow(mlir::Value tensor, const llvm::Twine &role,
             llvm::ArrayRef<int64_t> shape) {
    if (tensor)
      require(tensor, role, shape);
  }
  bool hasFailed() const { return failed || b.hasFailed(); }

  struct Sizes {
    int64_t batch, features, auxFeatures;
  };
  Sizes require(const Sequence &sequence);

private:
  GraphBuilder &b;
  bool failed = false;
};

/// [rows, inputs] times [units, inputs].
mlir::Value multiply(GraphBuilder &b, mlir::Value input, mlir::Value weights,
                     InputRange range);
/// `term` is optional.
mlir::Value add(GraphBuilder &b, mlir::Value sum, mlir::Value term);
mlir::Value clip(GraphBuilder &b, mlir::Value value,
                 std::optional<Interval> bounds);
/// `value` as a tensor of `element`s would hold it. It is unchanged for null.
mlir::Value roundTo(GraphBuilder &b, mlir::Value value, mlir::Type element);
/// The same, with the quantised type, if any, that `state` comes from.
mlir::Value roundLike(GraphBuilder &b, mlir::Value value, mlir::Value state);

/// The products of all steps' inputs at once: [time * batch, units].
mlir::Value projectInputs(GraphBuilder &b, const Sequence &sequence,
                          mlir::Value weights, mlir::Value auxWeights,
                          InputRange range);
/// Calls `step` with each step's rows of `projected`, and joins its results. It
/// advances `states`, and nothing else.
mlir::FailureOr<mlir::Value>
forEachStep(GraphBuilder &b, const Sequence &sequence, mlir::Value projected,
            llvm::ArrayRef<mlir::Value *> states,
            llvm::function_ref<mlir::Value(mlir::Value)> step);

} // namespace nn::recurrent

#endif // NN_BUILDERS_RECURRENT_LAYER_H
