// Questions about tensor types and shapes.
#ifndef NN_DIALECT_IR_TENSORS_H
#define NN_DIALECT_IR_TENSORS_H

#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/Value.h"
#include "nn/Dialect/Shape/Dim.h"

namespace nn {

using Shape = llvm::SmallVector<int64_t>;

/// Limits that keep all size arithmetic far from overflow.
inline constexpr int64_t kMaxRank = 16;
inline constexpr int64_t kMaxElements = int64_t{1} << 40;

inline mlir::RankedTensorType typeOf(mlir::Value tensor) {
  return llvm::cast<mlir::RankedTensorType>(tensor.getType());
}
/// With `ShapedType::kDynamic` for a size that `dimsOf` must be asked for.
inline llvm::ArrayRef<int64_t> shapeOf(mlir::Value tensor) {
  return typeOf(tensor).getShape();
}
inline int64_t rankOf(mlir::Value tensor) { return typeOf(tensor).getRank(); }
inline mlir::Type elementTypeOf(mlir::Value tensor) {
  return typeOf(tensor).getElementType();
}

/// A tensor type's encoding spells out each of its dynamic sizes.
Dims dimsOf(mlir::Type tensor);
inline Dims dimsOf(mlir::Value tensor) { return dimsOf(tensor.getType()); }
mlir::RankedTensorType getTensorType(const Dims &dims, mlir::Type element);

/// Whether a model's tensors can have this type.
bool isGraphTensor(mlir::Type type);
/// Whether this element is uniformly quantised, as a whole or along an axis.
bool isQuantized(mlir::Type element);
/// float32 for a quantised element, or else the element itself.
mlir::Type getExpressedType(mlir::Type element);
/// The signless integer or float that stands for an element in memory.
mlir::Type getStorageType(mlir::Type element);
int64_t getElementBytes(mlir::Type element);
/// The size of a tensor of static shape.
int64_t getByteSize(mlir::Type tensor);

bool isWithinLimits(llvm::ArrayRef<int64_t> shape);
int64_t countElements(llvm::ArrayRef<int64_t> shape);
/// In elements, for row-major order.
Shape getStrides(llvm::ArrayRef<int64_t> shape);
/// Nothing if they never fit together.
std::optional<Dims> broadcastShapes(const Dims &a, const Dims &b);

/// For messages: "[1, ?, 3]".
std::string formatList(const Dims &values);

} // namespace nn

#endif // NN_DIALECT_IR_TENSORS_H
