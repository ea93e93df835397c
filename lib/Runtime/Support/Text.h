// Texts in buffers of fixed size. What does not fit is cut off.
#ifndef NN_RUNTIME_SUPPORT_TEXT_H
#define NN_RUNTIME_SUPPORT_TEXT_H

#include <cstdarg>
#include <span>

namespace nn::runtime {

/// As vsnprintf, for a buffer that is not empty.
void formatList(std::span<char> text, const char *format, va_list arguments);

[[gnu::format(printf, 2, 3)]] void formatText(std::span<char> text,
                                              const char *format, ...);
[[gnu::format(printf, 2, 3)]] void appendText(std::span<char> text,
                                              const char *format, ...);

} // namespace nn::runtime

#endif // NN_RUNTIME_SUPPORT_TEXT_H
