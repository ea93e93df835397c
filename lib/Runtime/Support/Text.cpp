#include "Text.h"

#include <cstring>

namespace nn::runtime {

void formatText(std::span<char> text, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  formatList(text, format, arguments);
  va_end(arguments);
}

void appendText(std::span<char> text, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  formatList(text.subspan(std::strlen(text.data())), format, arguments);
  va_end(arguments);
}

} // namespace nn::runtime
