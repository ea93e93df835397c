#include "Runtime/Platform/Mapping.h"

#include "nn/Runtime/Platform/FileDescriptor.h"

#include <sys/mman.h>
#include <unistd.h>

namespace nn::runtime {

void Unmap::unmap() const { munmap(pages, length); }

static Mapping mapPages(size_t bytes, int protection, int flags, int descriptor,
                        uint64_t offset) {
  size_t lead = offset % sysconf(_SC_PAGESIZE), length = lead + bytes;
  void *pages =
      mmap(nullptr, length, protection, flags, descriptor, offset - lead);
  if (pages == MAP_FAILED)
    return nullptr;
  return {static_cast<std::byte *>(pages) + lead, Unmap{pages, length}};
}

Mapping mapZeros(size_t bytes) {
  Mapping mapping = mapPages(bytes, PROT_READ | PROT_WRITE,
                             MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
#ifdef MADV_HUGEPAGE
  if (mapping)
    madvise(mapping.get(), bytes, MADV_HUGEPAGE);
#endif
  return mapping;
}

void makeReadOnly(const Mapping &mapping, size_t bytes) {
  mprotect(mapping.get(), bytes, PROT_READ);
}

Mapping mapPrivately(const FileDescriptor &file, size_t bytes) {
  return mapPages(bytes, PROT_READ, MAP_PRIVATE, file.get(), 0);
}

Mapping mapShared(int descriptor, uint64_t offset, size_t bytes,
                  bool isWritable) {
  return mapPages(bytes, PROT_READ | (isWritable ? PROT_WRITE : 0), MAP_SHARED,
                  descriptor, offset);
}

} // namespace nn::runtime
