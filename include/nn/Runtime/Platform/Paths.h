#ifndef NN_RUNTIME_PLATFORM_PATHS_H
#define NN_RUNTIME_PLATFORM_PATHS_H

#include <array>

namespace nn::runtime {

/// A path that leads to the running program, perhaps through a link.
const char *ownProgramPath();

using Path = std::array<char, 4096>;

/// Makes it absolute, and free of links. If it fails, errno says why.
bool resolvePath(const char *path, Path &resolved);

bool isExecutable(const char *path);

} // namespace nn::runtime

#endif // NN_RUNTIME_PLATFORM_PATHS_H
