#ifndef NN_RUN_ARRAY_H
#define NN_RUN_ARRAY_H

#include "nn/Runtime/Model/DataType.h"
#include "nn/Runtime/runtime.h"

#include <span>
#include <string>
#include <vector>

namespace nn::run {

/// A row-major tensor in the host's byte order.
struct Array {
  uint32_t dtype = 0;
  std::vector<int64_t> shape;
  std::vector<char> data;
};

/// Such as "float32[1x?x3]".
std::string typeText(uint32_t dtype, std::span<const int64_t> shape);

/// The bytes of one number: half an element if that is complex.
inline size_t scalarBytes(uint32_t dtype) {
  return runtime::findDataType(dtype).scalarBytes();
}

/// Floats in [-1, 1), 8-bit integers over their whole range, and wider ones 0
/// or 1, since those are often indices.
Array randomArray(uint32_t dtype, const std::vector<int64_t> &shape,
                  uint32_t seed);

} // namespace nn::run

#endif // NN_RUN_ARRAY_H
