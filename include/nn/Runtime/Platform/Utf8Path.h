#ifndef NN_RUNTIME_PLATFORM_UTF8PATH_H
#define NN_RUNTIME_PLATFORM_UTF8PATH_H

#include <filesystem>

namespace nn::runtime {

/// Our paths are UTF-8 on Windows too, where `path` itself takes plain text to
/// be in a code page. Elsewhere the bytes stay as they are.
inline std::filesystem::path toPath(std::string_view text) {
  return std::u8string(text.begin(), text.end());
}

} // namespace nn::runtime

#endif // NN_RUNTIME_PLATFORM_UTF8PATH_H
