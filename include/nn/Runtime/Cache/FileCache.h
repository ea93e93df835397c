#ifndef NN_RUNTIME_CACHE_FILECACHE_H
#define NN_RUNTIME_CACHE_FILECACHE_H

#include "nn/Runtime/Cache/Sha256.h"
#include "nn/Runtime/Platform/FileDescriptor.h"

#include <memory>

namespace nn::runtime {

/// Keeps bytes in files, by key. Trouble is never an error: it is a miss.
class FileCache {
public:
  using Key = Sha256::Digest;

  virtual ~FileCache() = default;

  /// Empty on a miss.
  virtual std::vector<std::byte> read(const Key &key,
                                      uint32_t position) const = 0;
  virtual bool write(const Key &key, uint32_t position, Bytes saved) const = 0;
  /// Deletes the least recently used entries, until the rest fit.
  virtual void trim(uint64_t /*mostBytes*/) const {}
};

/// An entry's key names its file.
std::unique_ptr<FileCache> makeDirectoryCache(const char *directory);
/// An entry's position chooses its file.
std::unique_ptr<FileCache>
makeDescriptorCache(std::vector<FileDescriptor> files);

} // namespace nn::runtime

#endif // NN_RUNTIME_CACHE_FILECACHE_H
