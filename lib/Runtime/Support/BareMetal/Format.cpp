// newlib's vsnprintf links the heap, and its small version lacks 64-bit
// numbers. This has only the conversions that the core uses, and no padding.

#include "Runtime/Support/Text.h"

#include <cstdint>
#include <cstring>

void nn::runtime::formatList(std::span<char> text, const char *format,
                             va_list arguments) {
  size_t length = 0;
  auto put = [&](char letter) {
    if (length + 1 < text.size())
      text[length++] = letter;
  };
  for (; *format; ++format) {
    if (*format != '%') {
      put(*format);
      continue;
    }
    format += 1 + std::strspn(format + 1, "08lz");
    if (*format == 's') {
      for (const char *next = va_arg(arguments, const char *); *next; ++next)
        put(*next);
      continue;
    }
    bool isWide = format[-1] == 'l' && format[-2] == 'l',
         isSigned = *format == 'd';
    uint64_t number = isWide     ? va_arg(arguments, uint64_t)
                      : isSigned ? uint64_t(va_arg(arguments, int32_t))
                                 : va_arg(arguments, uint32_t);
    if (*format == 'c') {
      put(char(number));
      continue;
    }
    if (isSigned && int64_t(number) < 0) {
      put('-');
      number = -number;
    }
    unsigned base = *format == 'x' || *format == 'p' ? 16 : 10;
    char digits[20], *digit = digits;
    do
      *digit++ = "0123456789abcdef"[number % base];
    while (number /= base);
    while (digit != digits)
      put(*--digit);
  }
  text[length] = '\0';
}
