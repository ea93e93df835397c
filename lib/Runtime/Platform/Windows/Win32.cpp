#include "Win32.h"

#include "Runtime/Support/Text.h"
#include "nn/Runtime/Platform/Clock.h"

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <cwchar>
#include <fcntl.h>
#include <io.h>

namespace nn::runtime {

static int toErrno(DWORD error) {
  switch (error) {
  case ERROR_FILE_NOT_FOUND:
  case ERROR_PATH_NOT_FOUND:
  case ERROR_INVALID_NAME:
    return ENOENT;
  case ERROR_ACCESS_DENIED:
  case ERROR_SHARING_VIOLATION:
    return EACCES;
  case ERROR_FILE_EXISTS:
  case ERROR_ALREADY_EXISTS:
    return EEXIST;
  case ERROR_NOT_ENOUGH_MEMORY:
  case ERROR_OUTOFMEMORY:
  case ERROR_COMMITMENT_LIMIT:
  case ERROR_NO_SYSTEM_RESOURCES:
    return ENOMEM;
  case ERROR_DISK_FULL:
    return ENOSPC;
  case ERROR_INVALID_HANDLE:
    return EBADF;
  case ERROR_BAD_EXE_FORMAT:
    return ENOEXEC;
  default:
    return EIO;
  }
}

bool succeeded(bool isDone) {
  if (!isDone)
    errno = toErrno(GetLastError());
  return isDone;
}

std::array<char, 256> describeLastError() {
  DWORD error = GetLastError();
  wchar_t wide[80] = {};
  DWORD length = FormatMessageW(
      FORMAT_MESSAGE_FROM_SYSTEM | FORMAT_MESSAGE_IGNORE_INSERTS |
          FORMAT_MESSAGE_MAX_WIDTH_MASK,
      nullptr, error, 0, wide, std::size(wide), nullptr);
  std::array<char, 256> text{};
  WideCharToMultiByte(CP_UTF8, 0, wide, int(length), text.data(),
                      text.size() - 1, nullptr, nullptr);
  appendText(text, "(error %u)", unsigned(error));
  return text;
}

HANDLE handleOf(int descriptor) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return descriptor < 0 ? INVALID_HANDLE_VALUE
                        : reinterpret_cast<HANDLE>(_get_osfhandle(descriptor));
}

FileDescriptor adoptHandle(HANDLE handle) {
  if (!succeeded(handle && handle != INVALID_HANDLE_VALUE))
    return {};
  int descriptor =
      _open_osfhandle(reinterpret_cast<intptr_t>(handle), _O_NOINHERIT);
  if (descriptor < 0)
    CloseHandle(handle);
  return FileDescriptor(descriptor);
}

DWORD millisecondsUntil(int64_t deadline) {
  if (deadline == never)
    return INFINITE;
  return std::clamp<int64_t>((deadline - now() + millisecond - 1) / millisecond,
                             0, INFINITE - 1);
}

WidePath::WidePath(const char *path) {
  // It lifts the limit of MAX_PATH, which is lower still for a folder.
  constexpr wchar_t prefix[] = LR"(\\?\)";
  constexpr DWORD prefixLength = std::size(prefix) - 1,
                  room = sizeof(Path) - prefixLength;
  wchar_t given[room];
  DWORD length =
      MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, path, -1, given, room)
          ? GetFullPathNameW(given, room, text, nullptr)
          : 0;
  if (length == 0 || length >= room) {
    text[0] = L'\0';
  } else if (length >= MAX_PATH - 12 && text[1] == L':') {
    std::wmemmove(text + prefixLength, text, length + 1);
    std::wmemcpy(text, prefix, prefixLength);
  }
}

bool narrowPath(const wchar_t *wide, Path &path) {
  bool isRemote = std::wcsncmp(wide, LR"(\\?\UNC\)", 8) == 0;
  wide += isRemote ? 6 : std::wcsncmp(wide, LR"(\\?\)", 4) == 0 ? 4 : 0;
  if (!succeeded(WideCharToMultiByte(CP_UTF8, 0, wide, -1, path.data(),
                                     path.size(), nullptr, nullptr)))
    return false;
  if (isRemote)
    path[0] = '/';
  std::replace(path.data(), path.data() + std::strlen(path.data()), '\\', '/');
  return true;
}

bool getPathOf(HANDLE file, Path &path) {
  wchar_t wide[sizeof path];
  DWORD length = GetFinalPathNameByHandleW(file, wide, std::size(wide), 0);
  return succeeded(length > 0 && length < std::size(wide)) &&
         narrowPath(wide, path);
}

FileDescriptor openFile(const char *path, DWORD access, DWORD disposition,
                        DWORD flags) {
  return adoptHandle(
      CreateFileW(WidePath(path), access,
                  FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE,
                  nullptr, disposition, flags, nullptr));
}

} // namespace nn::runtime
