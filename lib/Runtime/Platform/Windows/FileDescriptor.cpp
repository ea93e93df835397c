#include "Win32.h"

#include <algorithm>
#include <cerrno>
#include <io.h>

namespace nn::runtime {

static uint64_t join(DWORD high, DWORD low) {
  return uint64_t(high) << 32 | low;
}

std::optional<FileStatus> getFileStatus(int descriptor) {
  HANDLE handle = handleOf(descriptor);
  BY_HANDLE_FILE_INFORMATION file;
  if (!succeeded(GetFileInformationByHandle(handle, &file)))
    return std::nullopt;
  return FileStatus{
      join(file.nFileSizeHigh, file.nFileSizeLow),
      GetFileType(handle) == FILE_TYPE_DISK &&
          !(file.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY),
      {file.ftLastWriteTime.dwHighDateTime, file.ftLastWriteTime.dwLowDateTime},
      {file.dwVolumeSerialNumber,
       join(file.nFileIndexHigh, file.nFileIndexLow)}};
}

bool isWithinFileSizeLimit(uint64_t) { return true; }

// Programs here do not close descriptors that are not theirs.
FileDescriptor::FileDescriptor(int opened) : descriptor(opened) {}
bool FileDescriptor::isStillOurs() const { return bool(*this); }

FileDescriptor::~FileDescriptor() {
  if (*this)
    _close(descriptor);
}

FileDescriptor FileDescriptor::openToRead(const char *path) {
  return openFile(path, GENERIC_READ, OPEN_EXISTING,
                  FILE_FLAG_BACKUP_SEMANTICS);
}

FileDescriptor FileDescriptor::create(const char *path) {
  return openFile(path, GENERIC_READ | GENERIC_WRITE, OPEN_ALWAYS);
}

FileDescriptor FileDescriptor::duplicate(int descriptor) {
  HANDLE self = GetCurrentProcess(), copy = nullptr, own = handleOf(descriptor);
  // That value would stand for the process.
  SetLastError(ERROR_INVALID_HANDLE);
  if (own != INVALID_HANDLE_VALUE)
    DuplicateHandle(self, own, self, &copy, 0, false, DUPLICATE_SAME_ACCESS);
  return adoptHandle(copy);
}

static bool moveAll(auto move, int descriptor, uint64_t offset, auto bytes) {
  while (!bytes.empty()) {
    OVERLAPPED place{};
    place.Offset = DWORD(offset);
    place.OffsetHigh = offset >> 32;
    DWORD moved = 0;
    if (!succeeded(move(handleOf(descriptor), bytes.data(),
                        std::min<size_t>(bytes.size(), 1 << 24), &moved,
                        &place)) ||
        moved == 0)
      return false;
    bytes = bytes.subspan(moved);
    offset += moved;
  }
  return true;
}

bool FileDescriptor::readAt(uint64_t offset, std::span<std::byte> bytes) const {
  return moveAll(ReadFile, descriptor, offset, bytes);
}

bool FileDescriptor::writeAt(uint64_t offset, Bytes bytes) const {
  return moveAll(WriteFile, descriptor, offset, bytes);
}

bool FileDescriptor::resize(uint64_t bytes) const {
  FILE_END_OF_FILE_INFO end{};
  end.EndOfFile.QuadPart = int64_t(bytes);
  return succeeded(SetFileInformationByHandle(
      handleOf(descriptor), FileEndOfFileInfo, &end, sizeof end));
}

// A file that is open to be read may not be changed.
void FileDescriptor::touch() const {
  Path path;
  if (!getPathOf(handleOf(descriptor), path))
    return;
  FILETIME present;
  GetSystemTimeAsFileTime(&present);
  SetFileTime(
      handleOf(
          openFile(path.data(), FILE_WRITE_ATTRIBUTES, OPEN_EXISTING).get()),
      nullptr, nullptr, &present);
}

} // namespace nn::runtime
