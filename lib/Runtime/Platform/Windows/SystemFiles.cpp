// A file in memory is a temporary one, which the system keeps in its cache. One
// of data goes with its last handle. One of code cannot be removed while it is
// loaded, so the next process removes what a killed one has left.

#include "Runtime/Platform/SystemFiles.h"

#include "Win32.h"
#include "nn/Runtime/Platform/MemoryFile.h"
#include "nn/Runtime/Platform/Utf8Path.h"

#include <atomic>
#include <cerrno>

namespace nn::runtime {

namespace fs = std::filesystem;

const bool canLoadCopies = true;

/// Each name in it begins with its process's number.
static fs::path getFolder() {
  std::error_code ignored;
  return fs::temp_directory_path(ignored) / "nn-mlir-runtime";
}

static void removeLeftovers() {
  std::error_code error;
  for (fs::directory_iterator file(getFolder(), error);
       !error && file != fs::directory_iterator(); file.increment(error)) {
    DWORD id = std::wcstoul(file->path().filename().c_str(), nullptr, 10);
    Handle owner(OpenProcess(SYNCHRONIZE, false, id));
    if (id != 0 && (owner ? WaitForSingleObject(owner.get(), 0) == WAIT_OBJECT_0
                          : GetLastError() == ERROR_INVALID_PARAMETER))
      DeleteFileW(file->path().c_str());
  }
}

FileDescriptor createMemoryFile(const char *name, FileUse use) {
  static std::atomic<uint32_t> count;
  fs::path folder = getFolder();
  CreateDirectoryW(folder.c_str(), nullptr);
  if (use != FileUse::Data)
    removeLeftovers();
  for (;;) {
    std::string own = std::to_string(GetCurrentProcessId()) + '-' +
                      std::to_string(++count) + '-' + name +
                      (use == FileUse::Program ? ".exe" : ".tmp");
    FileDescriptor file =
        openFile((folder / own).string().c_str(), GENERIC_READ | GENERIC_WRITE,
                 CREATE_NEW,
                 FILE_ATTRIBUTE_TEMPORARY |
                     (use == FileUse::Data ? FILE_FLAG_DELETE_ON_CLOSE : 0));
    if (file || errno != EEXIST)
      return file;
  }
}

void removeCodeFile(const char *path) {
  if (std::error_code ignored;
      toPath(path).parent_path().filename() == getFolder().filename())
    fs::remove(toPath(path), ignored);
  removeLeftovers();
}

std::string pathOfMemoryFile(const FileDescriptor &file) {
  Path path;
  return getPathOf(handleOf(file.get()), path) ? path.data() : "";
}

} // namespace nn::runtime
