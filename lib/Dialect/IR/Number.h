// Single elements of constants, for folding.
#ifndef NN_DIALECT_IR_NUMBER_H
#define NN_DIALECT_IR_NUMBER_H

#include "nn/Dialect/IR/Ops.h"
#include "nn/Dialect/Utils/Constants.h"
#include "llvm/ADT/APSInt.h"

namespace nn {

/// A larger result is folded only if the model already stores as much.
inline constexpr int64_t kMaxComputedElements = 1 << 16;

/// An integer, boolean or float, which behaves as it does in generated code.
class Number {
public:
  Number(mlir::Type type, llvm::APInt bits)
      : type(type), bits(std::move(bits)) {}
  /// Rounds `value` to a float type.
  Number(mlir::Type type, double value);

  bool isFloat() const { return llvm::isa<mlir::FloatType>(type); }
  double real() const;
  llvm::APSInt integer() const;
  /// As `nn.cast`.
  Number convert(mlir::Type target) const;
  /// As one step of `nn.reduce`.
  Number combine(Reduction kind, const Number &other) const;
  std::partial_ordering compare(const Number &other) const;

  mlir::Type type;
  llvm::APInt bits;
};

/// The elements of a constant operand.
class Numbers {
public:
  Numbers(mlir::Value operand, mlir::Attribute data)
      : type(elementTypeOf(operand)),
        data(llvm::cast<mlir::ElementsAttr>(data)) {}
  Number operator[](int64_t index) const;

private:
  mlir::Type type;
  ConstantBytes data;
};

mlir::ElementsAttr makeNumbers(mlir::RankedTensorType type,
                               llvm::function_ref<Number(int64_t)> element);

/// Whether the operands are plain constants, and the result would not be a
/// large one made from small ones.
bool isWorthFolding(mlir::Operation *op,
                    llvm::ArrayRef<mlir::Attribute> operands);

/// The strides that read a tensor of `shape` as if broadcast to `rank` axes.
Shape getBroadcastStrides(llvm::ArrayRef<int64_t> shape, size_t rank);
/// The offset, by `strides`, of element `index` of a tensor of `shape`.
int64_t getOffset(int64_t index, llvm::ArrayRef<int64_t> shape,
                  llvm::ArrayRef<int64_t> strides);

} // namespace nn

#endif // NN_DIALECT_IR_NUMBER_H
