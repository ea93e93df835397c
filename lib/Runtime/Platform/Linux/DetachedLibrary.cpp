#include "Runtime/Platform/ResidentLibrary.h"

#include "Runtime/Support/Error.h"
#include "nn/Runtime/Platform/Fork.h"

#include <dlfcn.h>
#include <link.h>
#include <mutex>
#include <span>
#include <sys/mman.h>
#include <unistd.h>

namespace nn::runtime {

const VendorNames vendorNames = {"libvulkan.so.1", "libOpenCL.so.1",
                                 "libcuda.so.1"};

/// Puts a copy in the place of these pages, which are left as they are if the
/// system allows none.
static void replaceWithCopy(std::byte *pages, size_t bytes, int protection) {
  void *copy = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (copy == MAP_FAILED)
    return;
  // Not memcpy: sanitizers forbid it the gaps between a library's variables.
  [&]() __attribute__((no_sanitize("address", "thread"))) {
    const auto *from = reinterpret_cast<const volatile uint64_t *>(pages);
    for (size_t i = 0; i < bytes / sizeof *from; ++i)
      static_cast<uint64_t *>(copy)[i] = from[i];
  }();
  __builtin___clear_cache(static_cast<char *>(copy),
                          static_cast<char *>(copy) + bytes);
  if (mprotect(copy, bytes, protection) != 0 ||
      mremap(copy, bytes, bytes, MREMAP_MAYMOVE | MREMAP_FIXED, pages) ==
          MAP_FAILED)
    munmap(copy, bytes);
}

/// A model is loaded from a copy of its file. A driver cannot be, since it may
/// look for other files beside its own, so its pages are copied once loaded.
static int detachFromFile(dl_phdr_info *library, size_t, void *wanted) {
  const auto &map = *static_cast<link_map *>(wanted);
  if (library->dlpi_addr != map.l_addr)
    return 0;
  uintptr_t page = sysconf(_SC_PAGESIZE);
  auto pageAt = [&](uintptr_t offset) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    return reinterpret_cast<std::byte *>((map.l_addr + offset) / page * page);
  };
  std::span segments(library->dlpi_phdr, library->dlpi_phnum);
  for (const ElfW(Phdr) &segment : segments) {
    if (segment.p_type != PT_LOAD || !(segment.p_flags & PF_R))
      continue;
    std::byte *first = pageAt(segment.p_vaddr);
    replaceWithCopy(
        first, pageAt(segment.p_vaddr + segment.p_filesz + page - 1) - first,
        PROT_READ | (segment.p_flags & PF_W ? PROT_WRITE : 0) |
            (segment.p_flags & PF_X ? PROT_EXEC : 0));
  }
  for (const ElfW(Phdr) &segment : segments)
    if (std::byte *first = pageAt(segment.p_vaddr);
        segment.p_type == PT_GNU_RELRO)
      mprotect(first, pageAt(segment.p_vaddr + segment.p_memsz) - first,
               PROT_READ);
  return 1;
}

nn_status ResidentLibrary::loadDetached(const char *path) {
  static ForkSafeMutex mutex;
  std::lock_guard lock(mutex);
  // One that is loaded already may be running.
  handle = dlopen(path, RTLD_NOW | RTLD_NOLOAD);
  if (handle)
    return NN_OK;
  NN_TRY(load(path));
  link_map *map = nullptr;
  if (dlinfo(handle, RTLD_DI_LINKMAP, &map) != 0)
    return fail(NN_DEVICE_UNAVAILABLE, "%s", dlerror());
  dl_iterate_phdr(detachFromFile, map);
  return NN_OK;
}

} // namespace nn::runtime
