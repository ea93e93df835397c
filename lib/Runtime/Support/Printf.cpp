#include "Text.h"

#include <cstdio>

void nn::runtime::formatList(std::span<char> text, const char *format,
                             va_list arguments) {
  std::vsnprintf(text.data(), text.size(), format, arguments);
}
