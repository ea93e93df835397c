#include "nn/Runtime/Platform/Paths.h"

#include <climits>
#include <cstdlib>
#include <unistd.h>

namespace nn::runtime {

bool resolvePath(const char *path, Path &resolved) {
  static_assert(sizeof resolved >= PATH_MAX);
  return realpath(path, resolved.data());
}

bool isExecutable(const char *path) { return access(path, X_OK) == 0; }

} // namespace nn::runtime
