#include "Shape.h"

#include <algorithm>
#include <cinttypes>
#include <cstdio>

namespace nn::runtime {

bool isStatic(Shape shape) {
  return std::find(shape.begin(), shape.end(), NN_DYNAMIC) == shape.end();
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
  return bytes;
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
          .zero_point = slot.zero_point};
}

ShapeText::ShapeText(Shape shape) : text("[") {
  constexpr size_t roomForOneMore = 32;
  size_t length = 1, shown = 0;
  for (; shown < shape.size() && length + roomForOneMore < sizeof text;
       ++shown) {
    if (shown > 0)
      text[length++] = 'x';
    if (shape[shown] == NN_DYNAMIC)
      text[length++] = '?';
    else
      length += std::snprintf(text + length, sizeof text - length, "%" PRId64,
                              shape[shown]);
  }
  std::snprintf(text + length, sizeof text - length, "%s]",
                shown < shape.size() ? "..." : "");
}

namespace {
struct DataType {
  const char *name;
  size_t bytes;
};
} // namespace

static DataType findDataType(uint32_t dtype) {
  // In the order of nn_dtype, which starts at one.
  static constexpr DataType table[] = {
      {nullptr, 0},  {"float32", 4},   {"float16", 2},    {"float64", 8},
      {"bool", 1},   {"int8", 1},      {"uint8", 1},      {"int16", 2},
      {"uint16", 2}, {"int32", 4},     {"uint32", 4},     {"int64", 8},
      {"uint64", 8}, {"complex64", 8}, {"complex128", 16}};
  return table[dtype < std::size(table) ? dtype : 0];
}

} // namespace nn::runtime

const char *nn_dtype_name(uint32_t dtype) {
  return nn::runtime::findDataType(dtype).name;
}

size_t nn_dtype_bytes(uint32_t dtype) {
  return nn::runtime::findDataType(dtype).bytes;
}
