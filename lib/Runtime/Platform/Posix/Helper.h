#ifndef NN_RUNTIME_PLATFORM_POSIX_HELPER_H
#define NN_RUNTIME_PLATFORM_POSIX_HELPER_H

// What a helper is started with.

namespace nn::runtime {

constexpr int socketDescriptor = 3, imageDescriptor = 4;
constexpr const char *ownerFlag = "--owner=";

} // namespace nn::runtime

#endif // NN_RUNTIME_PLATFORM_POSIX_HELPER_H
