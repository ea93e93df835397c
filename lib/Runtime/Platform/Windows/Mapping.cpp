#include "Runtime/Platform/Mapping.h"

#include "Win32.h"

namespace nn::runtime {

void Unmap::unmap() const { UnmapViewOfFile(pages); }

/// Without a file, the pages are zeros.
static Mapping mapView(HANDLE file, uint64_t offset, size_t bytes,
                       bool isWritable) {
  SYSTEM_INFO system;
  GetSystemInfo(&system);
  size_t lead = offset % system.dwAllocationGranularity;
  uint64_t start = offset - lead,
           size = file == INVALID_HANDLE_VALUE ? bytes : 0;
  Handle section(CreateFileMappingW(file, nullptr,
                                    isWritable ? PAGE_READWRITE : PAGE_READONLY,
                                    size >> 32, DWORD(size), nullptr));
  void *pages = section
                    ? MapViewOfFile(section.get(),
                                    isWritable ? FILE_MAP_WRITE : FILE_MAP_READ,
                                    start >> 32, DWORD(start), lead + bytes)
                    : nullptr;
  if (!succeeded(pages))
    return nullptr;
  return {static_cast<std::byte *>(pages) + lead, Unmap{pages, lead + bytes}};
}

Mapping mapZeros(size_t bytes) {
  return mapView(INVALID_HANDLE_VALUE, 0, bytes, /*isWritable=*/true);
}

void makeReadOnly(const Mapping &mapping, size_t bytes) {
  DWORD before = 0;
  VirtualProtect(mapping.get(), bytes, PAGE_READONLY, &before);
}

Mapping mapPrivately(const FileDescriptor &file, size_t bytes) {
  return mapShared(file.get(), 0, bytes, /*isWritable=*/false);
}

Mapping mapShared(int descriptor, uint64_t offset, size_t bytes,
                  bool isWritable) {
  HANDLE file = handleOf(descriptor);
  SetLastError(ERROR_INVALID_HANDLE);
  return succeeded(file != INVALID_HANDLE_VALUE)
             ? mapView(file, offset, bytes, isWritable)
             : nullptr;
}

} // namespace nn::runtime
