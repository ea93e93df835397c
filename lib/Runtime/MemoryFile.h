// Files that have no name, and lie in memory.
#ifndef NN_RUNTIME_MEMORYFILE_H
#define NN_RUNTIME_MEMORYFILE_H

#include "DriverLink.h"
#include "FileDescriptor.h"

namespace nn::runtime {

/// Past the process's limit, growing any file would raise SIGXFSZ.
bool isWithinFileSizeLimit(uint64_t bytes);

/// Zeros, which may be sealed. A lack of descriptors is NN_OUT_OF_MEMORY too.
nn_status makeMemoryFile(const char *name, uint64_t bytes, FileDescriptor &file,
                         bool isProgram = false);
nn_status makeMemoryFile(const char *name, Bytes contents, FileDescriptor &file,
                         bool isProgram = false);

} // namespace nn::runtime

#endif // NN_RUNTIME_MEMORYFILE_H
