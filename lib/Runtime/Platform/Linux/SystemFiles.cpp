#include "Runtime/Platform/SystemFiles.h"

#include "Runtime/Platform/Posix/Retry.h"
#include "Runtime/Platform/Posix/System.h"
#include "nn/Runtime/Platform/MemoryFile.h"

#include <algorithm>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <unistd.h>

namespace nn::runtime {

const bool canLoadCopies = true;

FileDescriptor createMemoryFile(const char *name, FileUse use) {
  // Linux may ask for MFD_EXEC since 6.3, and refused it before.
  constexpr unsigned flags = MFD_CLOEXEC | MFD_ALLOW_SEALING, executable = 0x10;
  int descriptor =
      memfd_create(name, flags | (use == FileUse::Program ? executable : 0));
  if (descriptor < 0 && errno == EINVAL)
    descriptor = memfd_create(name, flags);
  return FileDescriptor(descriptor);
}

int64_t copyPart(const FileDescriptor &to, const FileDescriptor &from,
                 uint64_t offset, uint64_t most) {
  auto start = off_t(offset);
  return retry(sendfile, to.get(), from.get(), &start,
               size_t(std::min<uint64_t>(most, INT32_MAX)));
}

bool finishCodeFile(FileDescriptor &) { return true; }
void removeCodeFile(const char *) {}

void sealSize(const FileDescriptor &file) {
  fcntl(file.get(), F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL);
}

bool isSizeSealed(const FileDescriptor &file) {
  int seals = fcntl(file.get(), F_GET_SEALS);
  return seals >= 0 && seals & F_SEAL_SHRINK;
}

std::string pathOfMemoryFile(const FileDescriptor &file) {
  return "/proc/self/fd/" + std::to_string(file.get());
}

// dlopen returns whatever is still loaded under the same name, and descriptor
// numbers are reused. So the name spells the file's identity, in components
// that change nothing: "./" for a one and "/" for a zero.
std::string pathToLoad(const FileDescriptor &file) {
  // A debugger opens this path too, and would wait on a descriptor of its own.
  char self[32] = "self";
  if (ssize_t length = readlink("/proc/self", self, sizeof self - 1);
      length > 0)
    self[length] = '\0';
  std::string path = std::string("/proc/") + self + "/fd/";
  auto [device, node] =
      getFileStatus(file.get()).value_or(FileStatus()).identity;
  for (uint64_t number : {device, node})
    for (int bit = 0; bit < 64; ++bit)
      path += (number >> bit) & 1 ? "./" : "/";
  return path + std::to_string(file.get());
}

} // namespace nn::runtime
