#ifndef NN_RUNTIME_PLATFORM_WINDOWS_WIN32_H
#define NN_RUNTIME_PLATFORM_WINDOWS_WIN32_H

#include "nn/Runtime/Platform/FileDescriptor.h"
#include "nn/Runtime/Platform/Paths.h"

#include <memory>

#define WIN32_LEAN_AND_MEAN
#include <windows.h>

namespace nn::runtime {

struct CloseOwned {
  void operator()(HANDLE handle) const { CloseHandle(handle); }
};
using Handle = std::unique_ptr<void, CloseOwned>;

/// Gives `isDone`. If that is false, the last error goes to errno.
bool succeeded(bool isDone);
/// The system's words for the last error.
std::array<char, 256> describeLastError();

HANDLE handleOf(int descriptor);
/// It closes the handle, even if it fails.
FileDescriptor adoptHandle(HANDLE handle);

/// For a wait: rounded up, and INFINITE for `never`.
DWORD millisecondsUntil(int64_t deadline);

/// A path in UTF-8, made absolute and of any length. It is empty, and so names
/// no file, if the text is not UTF-8.
class WidePath {
public:
  explicit WidePath(const char *path);
  operator const wchar_t *() const { return text; }

private:
  wchar_t text[sizeof(Path)];
};

/// In UTF-8, with forward slashes.
bool narrowPath(const wchar_t *wide, Path &path);
bool getPathOf(HANDLE file, Path &path);

/// Whoever else has the file open may go on writing it, or remove it.
FileDescriptor openFile(const char *path, DWORD access, DWORD disposition,
                        DWORD flags = FILE_ATTRIBUTE_NORMAL);

} // namespace nn::runtime

#endif // NN_RUNTIME_PLATFORM_WINDOWS_WIN32_H
