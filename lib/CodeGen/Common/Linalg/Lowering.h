// What the families of lowerings to linalg share.
#ifndef NN_CODEGEN_COMMON_LINALG_LOWERING_H
#define NN_CODEGEN_COMMON_LINALG_LOWERING_H

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "nn/Dialect/IR/OpList.h"
#include "nn/Dialect/IR/Ops.h"

namespace nn {
class LinalgBuilder;
} // namespace nn

#include "nn/CodeGen/Common/Interfaces.h.inc"

namespace nn {

/// Builds `linalg.generic` ops, and the scalar code in them. Their results and
/// the scalars have storage types, whatever the operands' types say.
class LinalgBuilder : public mlir::ImplicitLocOpBuilder {
public:
  using Value = mlir::Value;
  using Body = llvm::function_ref<Value(mlir::ValueRange)>;

  explicit LinalgBuilder(mlir::Operation *op)
      : ImplicitLocOpBuilder(op->getLoc(), op) {}

  /// Each element is `body` of the broadcast inputs' elements.
  Value map(mlir::RankedTensorType type, mlir::ValueRange inputs, Body body);
  /// The same, with `maps` from the result's position to each input's.
  Value map(mlir::RankedTensorType type, mlir::ValueRange inputs,
            llvm::ArrayRef<mlir::AffineMap> maps, Body body);
  /// Each element is `body` of its own position.
  Value generate(mlir::RankedTensorType type, Body body);

  /// Combines the elements of `input` along `axes`, which keep size 1.
  Value reduce(Value input, llvm::ArrayRef<int64_t> axes,
               mlir::arith::AtomicRMWKind kind);
  /// Combines `body` of each position in `space` along `axes`, which the result
  /// lacks.
  Value reduceGenerated(mlir::Type element, const Dims &space,
                        llvm::ArrayRef<int64_t> axes,
                        mlir::arith::AtomicRMWKind kind, Body body);

  template <typename Op, typename... Args>
  Value op(Args &&...args) {
    return Op::create(*this, std::forward<Args>(args)...);
  }
  Value number(mlir::Type type, double value);
  /// `value`, with the type of `other`.
  Value like(Value other, double value) {
    return number(other.getType(), value);
  }
  Value index(Dim value);
  /// `value`, as an integer or float of the type of `other`.
  Value sizeLike(Value other, Dim value);
  /// Where an axis of size `from` is read for `position` on one of size `to`.
  Value follow(Value position, Dim from, Dim to);
  /// `position * factor + offset`
  Value scale(Value position, Dim factor, Dim offset);
  Value select(Value condition, Value x, Value y) {
    return op<mlir::arith::SelectOp>(condition, x, y);
  }
  Value toFloat(Value position, mlir::Type type);
  Value clamp(Value x, float min, float max);
  Value activate(Value x, Activation activation);
  /// The element at `position`, or `otherwise` if that is outside `tensor`,
  /// which only the `checked` axes can make it.
  Value load(Value tensor, mlir::ValueRange position,
             llvm::ArrayRef<int64_t> checked = {}, Value otherwise = {});

private:
  Value generic(Value output, mlir::ValueRange inputs,
                llvm::ArrayRef<mlir::AffineMap> maps,
                llvm::ArrayRef<int64_t> reducedAxes, Body body);
  llvm::SmallVector<Value> getDynamicSizes(mlir::RankedTensorType type);
  Value filledWithIdentity(mlir::RankedTensorType type,
                           mlir::arith::AtomicRMWKind kind);
  llvm::SmallVector<Value> position(int64_t rank);
};

/// Scalar code for the elements of one type. It knows whether they are signed,
/// which their storage type does not tell.
class Arithmetic {
public:
  using Value = mlir::Value;

  Arithmetic(LinalgBuilder &b, mlir::Type element) : b(b), element(element) {}

  bool isFloat() const { return llvm::isa<mlir::FloatType>(element); }
  bool isSigned() const {
    return !element.isUnsignedInteger() && !element.isInteger(1);
  }
  /// `Mean` combines as `Sum` does.
  mlir::arith::AtomicRMWKind getCombiner(Reduction kind) const;

  Value combine(Reduction kind, Value x, Value y);
  Value subtract(Value x, Value y);
  Value divide(Value x, Value y);
  Value remainder(Value x, Value y);
  Value compare(Value x, Comparison comparison, Value y);
  Value clamp(Value x, float min, float max);
  /// As `nn.cast`.
  Value convert(Value x, mlir::Type target);

private:
  Value getSafeDivisor(Value y);
  Value saturate(Value x, mlir::Type target);

  LinalgBuilder &b;
  mlir::Type element;
};

template <typename Op, typename Lower>
struct LoweringModel
    : LinalgLoweringOp::ExternalModel<LoweringModel<Op, Lower>, Op> {
  mlir::Value lowerToLinalg(mlir::Operation *op, LinalgBuilder &b) const {
    return Lower()(b, llvm::cast<Op>(op));
  }
};

/// Makes `Lower` the lowering of each op that it can be called with.
template <typename Lower>
void attachLowering(mlir::MLIRContext &context, Lower) {
  forEachOpClass([&]<typename Op>() {
    if constexpr (std::invocable<Lower, LinalgBuilder &, Op>)
      Op::template attachInterface<LoweringModel<Op, Lower>>(context);
  });
}

void attachElementwiseLowerings(mlir::MLIRContext &context);
void attachIndexingLowerings(mlir::MLIRContext &context);
void attachMovementLowerings(mlir::MLIRContext &context);
void attachReductionLowerings(mlir::MLIRContext &context);
void attachSelectionLowerings(mlir::MLIRContext &context);

} // namespace nn

#endif // NN_CODEGEN_COMMON_LINALG_LOWERING_H
