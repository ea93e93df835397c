#ifndef NN_RUNTIME_CACHE_FILECACHE_H
#define NN_RUNTIME_CACHE_FILECACHE_H

#include "../FileDescriptor.h"
#include "../ProgramCache.h"

namespace nn::runtime {

std::unique_ptr<ProgramCache> makeDirectoryCache(const char *directory,
                                                 Bytes token);
/// An entry's position chooses its file.
std::unique_ptr<ProgramCache>
makeDescriptorCache(std::vector<FileDescriptor> files, Bytes token);

} // namespace nn::runtime

#endif // NN_RUNTIME_CACHE_FILECACHE_H
