// For systems whose files in memory are temporary ones.

#include "SystemFiles.h"

#include "nn/Runtime/Platform/MemoryFile.h"

#include <algorithm>

namespace nn::runtime {

int64_t copyPart(const FileDescriptor &to, const FileDescriptor &from,
                 uint64_t offset, uint64_t most) {
  std::vector<std::byte> part(std::min<uint64_t>(most, 1 << 20));
  return from.readAt(offset, part) && to.writeAt(offset, part)
             ? std::ssize(part)
             : -1;
}

// A loader refuses a file that is open to be written.
bool finishCodeFile(FileDescriptor &file) {
  file = FileDescriptor::openToRead(pathOfMemoryFile(file).c_str());
  return bool(file);
}

// Windows shortens no file that is mapped, and Darwin has no seals.
void sealSize(const FileDescriptor &) {}
bool isSizeSealed(const FileDescriptor &) { return true; }

} // namespace nn::runtime
