#ifndef NN_RUNTIME_MODEL_SHAPE_H
#define NN_RUNTIME_MODEL_SHAPE_H

#include "nn/Runtime/runtime.h"

#include <span>

namespace nn::runtime {

using Shape = std::span<const int64_t>;

inline Shape declaredShape(const nn_slot &slot) {
  return {slot.dims, slot.rank};
}

bool isStatic(Shape shape);

/// Whether `shape` keeps the rank and the fixed sizes of `declared`.
bool refines(Shape shape, Shape declared);

/// NN_DYNAMIC if a size is unknown or negative, or no address space could hold
/// the product.
int64_t byteSize(uint32_t dtype, Shape shape);

nn_tensor_info describeTensor(const nn_slot &slot, Shape shape);

/// Such as "[1x?x3]", for messages. Allocates nothing.
class ShapeText {
public:
  explicit ShapeText(Shape shape);
  const char *get() const { return text; }

private:
  char text[128];
};

} // namespace nn::runtime

#endif // NN_RUNTIME_MODEL_SHAPE_H
