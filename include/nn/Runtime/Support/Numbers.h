#ifndef NN_RUNTIME_SUPPORT_NUMBERS_H
#define NN_RUNTIME_SUPPORT_NUMBERS_H

#include <cmath>

namespace nn::runtime {

/// Such as "1.5e-3", or else negative. strtod follows the locale and may take
/// from the heap, and some C++ libraries have no from_chars for floats.
inline double parseDecimal(const char *text) {
  auto readDigits = [&](double &number) {
    int count = 0;
    for (; *text >= '0' && *text <= '9'; ++count)
      number = 10 * number + (*text++ - '0');
    return count;
  };
  auto skip = [&](char letter) {
    bool isThere = *text == letter;
    text += isThere;
    return isThere;
  };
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

} // namespace nn::runtime

#endif // NN_RUNTIME_SUPPORT_NUMBERS_H
