// Names in options, where one `*` stands for any text.

#ifndef NN_SUPPORT_WILDCARD_H
#define NN_SUPPORT_WILDCARD_H

#include "llvm/ADT/StringRef.h"

#include <optional>

namespace nn {

/// What the `*` stands for, which is empty without one. Nothing if `name` does
/// not match.
inline std::optional<llvm::StringRef> matchWildcard(llvm::StringRef pattern,
                                                    llvm::StringRef name) {
  auto [before, after] = pattern.split('*');
  if (name.consume_front(before) && name.consume_back(after) &&
      (name.empty() || pattern.contains('*')))
    return name;
  return std::nullopt;
}

inline std::string fillWildcard(llvm::StringRef pattern, llvm::StringRef text) {
  auto [before, after] = pattern.split('*');
  return before.str() + text.str() + after.str();
}

} // namespace nn

#endif // NN_SUPPORT_WILDCARD_H
