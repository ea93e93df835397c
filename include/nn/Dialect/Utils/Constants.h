// Making and reading the data of constant tensors.
#ifndef NN_DIALECT_UTILS_CONSTANTS_H
#define NN_DIALECT_UTILS_CONSTANTS_H

#include "mlir/IR/BuiltinAttributes.h"
#include "nn/Dialect/IR/Tensors.h"

namespace nn {

/// The data for a constant of `type`, which `fill` writes over zeros. All but
/// the smallest become resource blobs.
mlir::ElementsAttr
makeElements(mlir::RankedTensorType type,
             llvm::function_ref<void(llvm::MutableArrayRef<char>)> fill);
mlir::ElementsAttr makeElements(mlir::RankedTensorType type,
                                llvm::ArrayRef<char> bytes);

/// The same data, not copied, with another shape.
mlir::ElementsAttr reshapeElements(mlir::ElementsAttr elements,
                                   llvm::ArrayRef<int64_t> shape);

/// The data of `tensor` if it is an `nn.constant`, or else null.
mlir::ElementsAttr getConstantElements(mlir::Value tensor);

/// A constant's elements as they lie in memory at run time.
class ConstantBytes {
public:
  explicit ConstantBytes(mlir::ElementsAttr elements);

  llvm::ArrayRef<char> bytes() const {
    return expanded.empty() ? stored : llvm::ArrayRef<char>(expanded);
  }
  template <typename T>
  T at(int64_t index) const {
    T value;
    std::memcpy(&value, bytes().data() + index * sizeof(T), sizeof(T));
    return value;
  }

private:
  llvm::ArrayRef<char> stored;
  std::vector<char> expanded;
};

/// Whether `tensor` is a constant that holds only zeros.
bool isZeroConstant(mlir::Value tensor);

} // namespace nn

#endif // NN_DIALECT_UTILS_CONSTANTS_H
