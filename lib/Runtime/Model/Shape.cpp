#include "Shape.h"

#include "Runtime/Support/Text.h"

#include <algorithm>
#include <cinttypes>
#include <cstring>

namespace nn::runtime {

bool isStatic(Shape shape) {
  return std::ranges::count(shape, NN_DYNAMIC) == 0;
}

bool refines(Shape shape, Shape declared) {
  return std::equal(shape.begin(), shape.end(), declared.begin(),
                    declared.end(), [](int64_t size, int64_t declaredSize) {
                      return declaredSize == NN_DYNAMIC || size == declaredSize;
                    });
}

int64_t byteSize(uint32_t dtype, Shape shape) {
  int64_t bytes = nn_dtype_bytes(dtype);
  for (int64_t size : shape)
    if (size < 0 || __builtin_mul_overflow(bytes, size, &bytes))
      return NN_DYNAMIC;
  return bytes <= PTRDIFF_MAX ? bytes : NN_DYNAMIC;
}

nn_tensor_info describeTensor(const nn_slot &slot, Shape shape) {
  return {.struct_size = sizeof(nn_tensor_info),
          .dtype = slot.dtype,
          .rank = slot.rank,
          .dims = shape.data(),
          .bytes = byteSize(slot.dtype, shape),
          .name = slot.name,
          .signature_name = slot.signature_name,
          .scale = slot.scale,
          .zero_point = slot.zero_point,
          .dim_names = slot.dim_names};
}

ShapeText::ShapeText(Shape shape) : text("[") {
  constexpr size_t roomForOneMore = 32;
  size_t shown = 0;
  for (;
       shown < shape.size() && std::strlen(text) + roomForOneMore < sizeof text;
       ++shown) {
    const char *separator = shown > 0 ? "x" : "";
    if (shape[shown] == NN_DYNAMIC)
      appendText(text, "%s?", separator);
    else
      appendText(text, "%s%" PRId64, separator, shape[shown]);
  }
  appendText(text, "%s]", shown < shape.size() ? "..." : "");
}

} // namespace nn::runtime
