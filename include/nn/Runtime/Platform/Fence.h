#ifndef NN_RUNTIME_PLATFORM_FENCE_H
#define NN_RUNTIME_PLATFORM_FENCE_H

#include "nn/Runtime/Platform/FileDescriptor.h"

namespace nn::runtime {

/// Waits until a sync fence, or any file that can be polled, is signalled.
/// False if it signals an error.
bool waitForFence(const FileDescriptor &fence);

} // namespace nn::runtime

#endif // NN_RUNTIME_PLATFORM_FENCE_H
