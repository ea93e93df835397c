#include "Tolerances.h"

#include "Error.h"

#include <charconv>
#include <cmath>
#include <string>

namespace nn::runtime {

Tolerances::Tolerances() {
  byType[NN_FLOAT16] = {1e-3, 1e-2};
  byType[NN_FLOAT32] = byType[NN_COMPLEX64] = {1e-5, 1e-4};
  byType[NN_FLOAT64] = byType[NN_COMPLEX128] = {1e-10, 1e-9};
  // Quantised results, which devices round in their own ways.
  byType[NN_INT8] = byType[NN_UINT8] = byType[NN_INT16] = {2, 0};
}

nn_status Tolerances::readOverrides(const nn_device &device) {
  for (size_t i = 0; i < device.option_count; ++i) {
    std::string_view key = device.options[2 * i],
                     text = device.options[2 * i + 1];
    if (!key.starts_with(tolerancePrefix))
      continue;
    double *target = nullptr;
    for (uint32_t type = NN_FLOAT32; type < byType.size(); ++type) {
      std::string stem = std::string(tolerancePrefix) + nn_dtype_name(type);
      if (key == stem + ".absolute")
        target = &byType[type].absolute;
      if (key == stem + ".relative")
        target = &byType[type].relative;
    }
    double value = -1;
    const char *end = text.data() + text.size();
    if (!target ||
        std::from_chars(device.options[2 * i + 1], end, value).ptr != end ||
        !(value >= 0))
      return fail(NN_BAD_MODEL, "device '%s' has the bad tolerance %s = '%s'",
                  device.name, device.options[2 * i],
                  device.options[2 * i + 1]);
    *target = value;
  }
  return NN_OK;
}

/// It holds every 64-bit integer exactly.
using Number = long double;

template <typename Element>
static Number readAs(const void *data, size_t index) {
  return static_cast<const Element *>(data)[index];
}

static Number readHalf(const void *data, size_t index) {
  uint16_t bits = static_cast<const uint16_t *>(data)[index];
  int exponent = bits >> 10 & 31, fraction = bits & 1023;
  float magnitude = exponent == 31 ? (fraction ? NAN : INFINITY)
                    : exponent == 0
                        ? std::ldexp(float(fraction), -24)
                        : std::ldexp(float(fraction + 1024), exponent - 25);
  return bits >> 15 ? -magnitude : magnitude;
}

/// A complex number counts as two real ones.
static auto readerOf(uint32_t dtype) -> Number (*)(const void *, size_t) {
  switch (dtype) {
  case NN_FLOAT16:
    return readHalf;
  case NN_FLOAT32:
  case NN_COMPLEX64:
    return readAs<float>;
  case NN_FLOAT64:
  case NN_COMPLEX128:
    return readAs<double>;
  case NN_INT8:
    return readAs<int8_t>;
  case NN_INT16:
    return readAs<int16_t>;
  case NN_UINT16:
    return readAs<uint16_t>;
  case NN_INT32:
    return readAs<int32_t>;
  case NN_UINT32:
    return readAs<uint32_t>;
  case NN_INT64:
    return readAs<int64_t>;
  case NN_UINT64:
    return readAs<uint64_t>;
  default:
    return readAs<uint8_t>;
  }
}

nn_status Tolerances::compare(const Slot &slot, const void *onDevice,
                              const void *onCpu, uint64_t bytes) const {
  if (bytes == 0 || std::memcmp(onDevice, onCpu, bytes) == 0)
    return NN_OK;
  auto read = readerOf(slot.dtype);
  size_t parts =
      slot.dtype == NN_COMPLEX64 || slot.dtype == NN_COMPLEX128 ? 2 : 1;
  size_t count = bytes / nn_dtype_bytes(slot.dtype) * parts;
  Number largest = 0;
  for (size_t i = 0; i < count; ++i)
    if (Number value = read(onCpu, i); std::isfinite(value))
      largest = std::max(largest, std::abs(value));
  Number allowed =
      byType[slot.dtype].absolute + byType[slot.dtype].relative * largest;
  for (size_t i = 0; i < count; ++i) {
    Number got = read(onDevice, i), expected = read(onCpu, i);
    if (got == expected || std::abs(got - expected) <= allowed ||
        (std::isnan(got) && std::isnan(expected)))
      continue;
    return fail(
        NN_DEVICE_FAILED,
        "the result check found a mismatch: element %zu of '%s' is %.9Lg on "
        "the device and %.9Lg on the CPU (the tolerance is %.3Lg)",
        i / parts, slot.name, got, expected, allowed);
  }
  return NN_OK;
}

} // namespace nn::runtime
