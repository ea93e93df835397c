#include "Array.h"

#include "Failure.h"

#include <cstring>
#include <random>

namespace nn::run {

std::string typeText(uint32_t dtype, std::span<const int64_t> shape) {
  std::string text = std::string(nn_dtype_name(dtype)) + "[";
  for (size_t i = 0; i < shape.size(); ++i) {
    text += i ? "x" : "";
    text += shape[i] == NN_DYNAMIC ? "?" : std::to_string(shape[i]);
  }
  return text + "]";
}

static void writeRandomScalar(uint32_t dtype, uint32_t bits, char *scalar) {
  auto write = [&](auto value) {
    std::memcpy(scalar, &value, scalarBytes(dtype));
  };
  double real = (bits >> 8) / double(1 << 23) - 1;
  switch (dtype) {
  case NN_FLOAT16: {
    constexpr uint32_t sign = 0x8000, one = 0x3c00;
    return write(uint16_t((bits & sign) | (bits >> 16) % one));
  }
  case NN_FLOAT32:
  case NN_COMPLEX64:
    return write(float(real));
  case NN_FLOAT64:
  case NN_COMPLEX128:
    return write(real);
  case NN_INT8:
  case NN_UINT8:
    return write(uint8_t(bits));
  default:
    return write(uint64_t(bits & 1));
  }
}

Array randomArray(uint32_t dtype, const std::vector<int64_t> &shape,
                  uint32_t seed) {
  size_t bytes = nn_dtype_bytes(dtype);
  for (int64_t size : shape)
    if (__builtin_mul_overflow(bytes, size, &bytes))
      throw Failure("no memory can hold " + typeText(dtype, shape));
  Array array{dtype, shape, std::vector<char>(bytes)};
  std::mt19937 generator(seed);
  for (size_t i = 0; i < array.data.size(); i += scalarBytes(array.dtype))
    writeRandomScalar(array.dtype, generator(), &array.data[i]);
  return array;
}

} // namespace nn::run
