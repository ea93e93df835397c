#include "nn/Runtime/Model/Elements.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>

namespace nn::runtime {

static uint32_t realPartOf(uint32_t dtype) {
  return dtype == NN_COMPLEX64    ? uint32_t(NN_FLOAT32)
         : dtype == NN_COMPLEX128 ? uint32_t(NN_FLOAT64)
                                  : dtype;
}

Elements::Elements(uint32_t dtype, const void *data, uint64_t bytes)
    : dtype(realPartOf(dtype)), data(data),
      count(bytes / findDataType(dtype).scalarBytes()) {}

static float fromHalf(uint16_t bits) {
  int exponent = bits >> 10 & 31, fraction = bits & 1023;
  float magnitude = exponent == 31 ? (fraction ? NAN : INFINITY)
                    : exponent == 0
                        ? std::ldexp(float(fraction), -24)
                        : std::ldexp(float(fraction + 1024), exponent - 25);
  return bits >> 15 ? -magnitude : magnitude;
}

/// For a finite value, which saturates.
static uint16_t toHalf(float value) {
  float magnitude = std::min(std::abs(value), 65504.0F);
  int exponent = std::max(std::ilogb(magnitude), -14);
  long units = std::lround(std::ldexp(magnitude, 10 - exponent));
  return std::signbit(value) << 15 | (((exponent + 14) << 10) + units);
}

Number Elements::operator[](size_t index) const {
  auto read = [&]<typename Element>(Element) {
    return static_cast<const Element *>(data)[index];
  };
  switch (dtype) {
  case NN_FLOAT16:
    return fromHalf(read(uint16_t()));
  case NN_FLOAT32:
    return read(float());
  case NN_FLOAT64:
    return read(double());
  case NN_INT8:
    return read(int8_t());
  case NN_INT16:
    return read(int16_t());
  case NN_UINT16:
    return read(uint16_t());
  case NN_INT32:
    return read(int32_t());
  case NN_UINT32:
    return read(uint32_t());
  case NN_INT64:
    return read(int64_t());
  case NN_UINT64:
    return read(uint64_t());
  default:
    return read(uint8_t());
  }
}

std::optional<uint64_t> Elements::findWideGap(const Elements &other,
                                              size_t index) const {
  if (dtype != NN_INT64 && dtype != NN_UINT64)
    return std::nullopt;
  // Flipping the sign bit orders signed numbers as unsigned ones.
  auto read = [&](const void *tensor) {
    uint64_t bits = 0;
    std::memcpy(&bits, static_cast<const char *>(tensor) + index * sizeof bits,
                sizeof bits);
    return bits ^ uint64_t(dtype == NN_INT64) << 63;
  };
  uint64_t own = read(data), theirs = read(other.data);
  return std::max(own, theirs) - std::min(own, theirs);
}

void Elements::store(void *tensor, size_t index, Number value) const {
  auto write = [&]<typename Element>(Element) {
    using Limits = std::numeric_limits<Element>;
    static_cast<Element *>(tensor)[index] =
        Element(std::clamp<Number>(value, Limits::lowest(), Limits::max()));
  };
  switch (dtype) {
  case NN_FLOAT16:
    static_cast<uint16_t *>(tensor)[index] = toHalf(float(value));
    return;
  case NN_FLOAT32:
    return write(float());
  case NN_FLOAT64:
    return write(double());
  case NN_INT8:
    return write(int8_t());
  case NN_UINT8:
    return write(uint8_t());
  case NN_INT16:
    return write(int16_t());
  case NN_UINT16:
    return write(uint16_t());
  default:
    return;
  }
}

Number Elements::scale() const {
  constexpr Number highestMask = -8192, leastGap = 128;
  Number largest = 0, unmasked = 0, nearestMask = INFINITY;
  for (size_t i = 0; i < count; ++i) {
    Number value = (*this)[i], magnitude = std::abs(value);
    if (!std::isfinite(value))
      continue;
    largest = std::max(largest, magnitude);
    if (value <= highestMask)
      nearestMask = std::min(nearestMask, magnitude);
    else
      unmasked = std::max(unmasked, magnitude);
  }
  return nearestMask > leastGap * unmasked ? unmasked : largest;
}

/// Adding one to an exponent of all ones carries into the sign. With no branch,
/// the loop becomes vector code.
template <typename Bits>
static bool hasFullExponent(const void *data, size_t count, Bits exponent) {
  Bits one = exponent & -exponent, carries = 0;
  for (size_t i = 0; i < count; ++i) {
    Bits bits;
    std::memcpy(&bits, static_cast<const Bits *>(data) + i, sizeof bits);
    carries |= (bits & exponent) + one;
  }
  return carries >> (8 * sizeof(Bits) - 1);
}

bool Elements::areAllFinite() const {
  switch (dtype) {
  case NN_FLOAT16:
    return !hasFullExponent<uint16_t>(data, count, 0x7c00);
  case NN_FLOAT32:
    return !hasFullExponent<uint32_t>(data, count, 0x7f800000);
  case NN_FLOAT64:
    return !hasFullExponent<uint64_t>(data, count, 0x7ff0000000000000);
  default:
    return true;
  }
}

bool Elements::holdsNan() const {
  if (areAllFinite())
    return false;
  for (size_t i = 0; i < count; ++i)
    if (std::isnan((*this)[i]))
      return true;
  return false;
}

} // namespace nn::runtime
