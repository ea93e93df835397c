#include "nn/Runtime/Platform/Fence.h"

#include "Runtime/Platform/Posix/Poll.h"

#include <linux/sync_file.h>
#include <sys/ioctl.h>

namespace nn::runtime {

bool waitForFence(const FileDescriptor &fence) {
  bool isReadable = pollUntil(fence.get(), POLLIN, never) & POLLIN;
  // Only the kernel's own fences answer this, and can signal an error.
  sync_file_info info{};
  ioctl(fence.get(), SYNC_IOC_FILE_INFO, &info);
  return isReadable && info.status >= 0;
}

} // namespace nn::runtime
