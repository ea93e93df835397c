#include "Tolerances.h"

#include "Runtime/Support/Error.h"

#include "Runtime/Support/Text.h"

namespace nn::runtime {

Tolerances::Tolerances() {
  byType[NN_FLOAT16] = {1e-3, 1e-2};
  byType[NN_FLOAT32] = byType[NN_COMPLEX64] = {1e-5, 1e-4};
  byType[NN_FLOAT64] = byType[NN_COMPLEX128] = {1e-10, 1e-9};
  // Quantised results, which devices round in their own ways.
  byType[NN_INT8] = byType[NN_UINT8] = byType[NN_INT16] = {2, 0};
}

/// Such as "1.5e-3", or else negative. strtod follows the locale and may take
/// from the heap, and some C++ libraries have no from_chars for floats.
static double parseDecimal(const char *text) {
  auto readDigits = [&](double &number) {
    int count = 0;
    for (; *text >= '0' && *text <= '9'; ++count)
      number = 10 * number + (*text++ - '0');
    return count;
  };
  auto skip = [&](char letter) { return *text == letter && ++text; };
  double value = 0, exponent = 0, power = 1;
  int whole = readDigits(value), places = skip('.') ? readDigits(value) : 0;
  if (skip('e') || skip('E')) {
    double sign = !skip('+') && skip('-') ? -1 : 1;
    if (readDigits(exponent) == 0)
      return -1;
    exponent *= sign;
  }
  exponent -= places;
  for (int i = 0; i < std::abs(exponent) && std::isfinite(power); ++i)
    power *= 10;
  return *text || whole + places == 0 ? -1
         : exponent < 0               ? value / power
                                      : value * power;
}

nn_status Tolerances::readOverrides(const nn_device &device) {
  for (size_t i = 0; i < device.option_count; ++i) {
    std::string_view key = device.options[2 * i];
    if (!key.starts_with(tolerancePrefix))
      continue;
    double *target = nullptr;
    for (uint32_t type = NN_FLOAT32; type < byType.size(); ++type) {
      for (bool isAbsolute : {true, false}) {
        char known[48];
        formatText(known, "%s%s.%s", tolerancePrefix.data(),
                   nn_dtype_name(type), isAbsolute ? "absolute" : "relative");
        if (key == known)
          target = isAbsolute ? &byType[type].absolute : &byType[type].relative;
      }
    }
    double value = parseDecimal(device.options[2 * i + 1]);
    if (!target || !(value >= 0))
      return fail(NN_BAD_MODEL, "device '%s' has the bad tolerance %s = '%s'",
                  device.name, device.options[2 * i],
                  device.options[2 * i + 1]);
    *target = value;
  }
  return NN_OK;
}

} // namespace nn::runtime
