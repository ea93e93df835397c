#ifndef NN_RUN_TEMPORARYFOLDER_H
#define NN_RUN_TEMPORARYFOLDER_H

#include "Failure.h"

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <filesystem>

namespace nn::run {

/// A new folder inside `parent`, removed with all that it then holds.
class TemporaryFolder {
public:
  explicit TemporaryFolder(const std::filesystem::path &parent) {
    std::string pattern = parent / ".nn-run-XXXXXX";
    if (!mkdtemp(pattern.data()))
      throw Failure("cannot write in '" + parent.string() +
                    "': " + std::strerror(errno));
    folder = pattern;
  }
  ~TemporaryFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(folder, ignored);
  }
  TemporaryFolder(const TemporaryFolder &) = delete;
  TemporaryFolder &operator=(const TemporaryFolder &) = delete;

  const std::filesystem::path &path() const { return folder; }

private:
  std::filesystem::path folder;
};

} // namespace nn::run

#endif // NN_RUN_TEMPORARYFOLDER_H
