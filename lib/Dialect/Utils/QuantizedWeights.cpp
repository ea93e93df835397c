#include "nn/Dialect/Utils/QuantizedWeights.h"

#include "nn/Dialect/Utils/Constants.h"
#include "nn/Dialect/Utils/Quantization.h"

using namespace mlir;
using namespace nn;

Value nn::reinterpretAsQuantized(GraphBuilder &b, Value integers,
                                 Type element) {
  if (b.hasFailed())
    return {};
  if (ElementsAttr data = getConstantElements(integers))
    return b.constant(typeOf(integers).clone(element), data);
  auto stored = integers.getDefiningOp<StorageCastOp>();
  if (stored && elementTypeOf(stored.getInput()) == element)
    return stored.getInput();
  return b.makeAs<StorageCastOp>(element, integers);
}

/// `findAxis` says where an axis goes, if it stays whole.
static Value
moveWeights(GraphBuilder &b, Value real, function_ref<Value(Value)> move,
            function_ref<std::optional<int64_t>(int64_t)> findAxis) {
  Value source = b.hasFailed() ? Value() : getQuantizedSource(real);
  ElementsAttr data = source ? getConstantElements(source) : nullptr;
  if (!data)
    return move(real);
  Quantization type = *Quantization::of(source);
  if (type.axis) {
    type.axis = findAxis(*type.axis);
    if (!type.axis)
      return move(real);
  }
  Value moved = move(b.constant(cast<RankedTensorType>(data.getType()), data));
  if (!moved || !getConstantElements(moved))
    return move(real);
  return dequantize(b, reinterpretAsQuantized(b, moved, type.getType()));
}

Value nn::transposeWeights(GraphBuilder &b, Value real,
                           ArrayRef<int64_t> permutation) {
  return moveWeights(
      b, real, [&](Value x) { return b.transpose(x, permutation); },
      [&](int64_t axis) {
        return llvm::find(permutation, axis) - permutation.begin();
      });
}

Value nn::reshapeWeights(GraphBuilder &b, Value real, const Dims &shape) {
  return moveWeights(
      b, real, [&](Value x) { return b.reshape(x, shape); },
      [&](int64_t axis) -> std::optional<int64_t> {
        Dims old = dimsOf(real);
        for (auto [index, size] : llvm::enumerate(shape))
          if (size == old[axis] &&
              shape.takeFront(index).product() == old.takeFront(axis).product())
            return index;
        return std::nullopt;
      });
}
