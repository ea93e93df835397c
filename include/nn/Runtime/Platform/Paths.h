#ifndef NN_RUNTIME_PLATFORM_PATHS_H
#define NN_RUNTIME_PLATFORM_PATHS_H

#include <string>

namespace nn::runtime {

/// A path that leads to the running program, perhaps through a link.
const char *ownProgramPath();

/// Absolute, and free of links. If it is empty, errno says why.
std::string resolvePath(const char *path);

bool isExecutable(const char *path);

} // namespace nn::runtime

#endif // NN_RUNTIME_PLATFORM_PATHS_H
