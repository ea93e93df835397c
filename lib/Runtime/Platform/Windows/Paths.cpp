#include "Win32.h"

namespace nn::runtime {

const char *ownProgramPath() {
  static INIT_ONCE once;
  static Path path;
  InitOnceExecuteOnce(
      &once,
      [](INIT_ONCE *, void *, void **) -> BOOL {
        wchar_t wide[sizeof path];
        return GetModuleFileNameW(nullptr, wide, std::size(wide)) &&
               narrowPath(wide, path);
      },
      nullptr, nullptr);
  return path.data();
}

bool resolvePath(const char *path, Path &resolved) {
  FileDescriptor file = openFile(path, FILE_READ_ATTRIBUTES, OPEN_EXISTING,
                                 FILE_FLAG_BACKUP_SEMANTICS);
  return file && getPathOf(handleOf(file.get()), resolved);
}

} // namespace nn::runtime
