#ifndef NN_RUNTIME_CACHE_PROGRAMFILECACHE_H
#define NN_RUNTIME_CACHE_PROGRAMFILECACHE_H

#include "Runtime/Device/ProgramCache.h"
#include "nn/Runtime/Cache/FileCache.h"

namespace nn::runtime {

/// Keeps prepared steps in `files`. The token is part of every key.
std::unique_ptr<ProgramCache> makeProgramCache(std::unique_ptr<FileCache> files,
                                               Bytes token);

} // namespace nn::runtime

#endif // NN_RUNTIME_CACHE_PROGRAMFILECACHE_H
