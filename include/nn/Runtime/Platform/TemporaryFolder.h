#ifndef NN_RUNTIME_PLATFORM_TEMPORARYFOLDER_H
#define NN_RUNTIME_PLATFORM_TEMPORARYFOLDER_H

#include <filesystem>

namespace nn::runtime {

/// A new folder, removed with all that it then holds.
class TemporaryFolder {
public:
  /// Its name replaces the XXXXXX that ends `pattern`. If it cannot be made,
  /// its path is empty and errno says why.
  explicit TemporaryFolder(std::string pattern);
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

} // namespace nn::runtime

#endif // NN_RUNTIME_PLATFORM_TEMPORARYFOLDER_H
