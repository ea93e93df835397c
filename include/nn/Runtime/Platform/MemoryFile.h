// Files that lie in memory. On a system that has none they are temporary files.
#ifndef NN_RUNTIME_PLATFORM_MEMORYFILE_H
#define NN_RUNTIME_PLATFORM_MEMORYFILE_H

#include "nn/Runtime/Platform/FileDescriptor.h"
#include "nn/Runtime/model_abi.h"

namespace nn::runtime {

/// Zeros, which may be sealed. A lack of descriptors is NN_OUT_OF_MEMORY too.
nn_status makeMemoryFile(const char *name, uint64_t bytes,
                         FileDescriptor &file);
/// A library to load, or a program to start.
nn_status makeMemoryFile(const char *name, Bytes code, FileDescriptor &file,
                         bool isProgram = false);

/// Puts a memory file with the same code in the place of `file`, unless the
/// process may not make or load it. A change meanwhile is NN_BAD_MODEL.
nn_status replaceWithMemoryFile(const char *name, FileDescriptor &file);

/// A path by which this process can open the file, for as long as it is open.
std::string pathOfMemoryFile(const FileDescriptor &file);

} // namespace nn::runtime

#endif // NN_RUNTIME_PLATFORM_MEMORYFILE_H
