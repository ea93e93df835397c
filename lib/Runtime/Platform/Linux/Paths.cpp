#include "nn/Runtime/Platform/Paths.h"

#include <climits>
#include <cstdlib>
#include <unistd.h>

namespace nn::runtime {

const char *ownProgramPath() { return "/proc/self/exe"; }

std::string resolvePath(const char *path) {
  char resolved[PATH_MAX];
  return realpath(path, resolved) ? resolved : "";
}

bool isExecutable(const char *path) { return access(path, X_OK) == 0; }

} // namespace nn::runtime
