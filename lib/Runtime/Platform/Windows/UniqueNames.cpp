#include "Win32.h"
#include "nn/Runtime/Platform/Clock.h"
#include "nn/Runtime/Platform/TemporaryFolder.h"
#include "nn/Runtime/Platform/Utf8Path.h"

#include <atomic>
#include <cerrno>

namespace nn::runtime {

/// Replaces the XXXXXX that ends `path`, until `make` finds that name free.
static bool makeUnique(std::string &path, auto make) {
  static std::atomic<uint64_t> count;
  for (int attempt = 0; attempt < 100; ++attempt) {
    uint64_t number =
        (now() + ++count + (uint64_t(GetCurrentProcessId()) << 32)) *
            0x9e3779b97f4a7c15 >>
        32;
    for (size_t i = path.size() - 6; i < path.size(); ++i, number /= 36)
      path[i] = "0123456789abcdefghijklmnopqrstuvwxyz"[number % 36];
    if (make())
      return true;
    if (errno != EEXIST)
      break;
  }
  return false;
}

FileDescriptor FileDescriptor::createUnique(std::string &path) {
  FileDescriptor made;
  makeUnique(path, [&] {
    made = openFile(path.c_str(), GENERIC_READ | GENERIC_WRITE, CREATE_NEW);
    return bool(made);
  });
  return made;
}

TemporaryFolder::TemporaryFolder(std::string pattern) {
  if (makeUnique(pattern, [&] {
        return succeeded(CreateDirectoryW(WidePath(pattern.c_str()), nullptr));
      }))
    folder = toPath(pattern);
}

} // namespace nn::runtime
