#ifndef NN_RUNTIME_PLATFORM_SYSTEMFILES_H
#define NN_RUNTIME_PLATFORM_SYSTEMFILES_H

// What MemoryFile.cpp and SharedMemory.cpp need of a system. One that has no
// files in memory takes temporary ones. A function that fails leaves the reason
// in errno.

#include "nn/Runtime/Platform/FileDescriptor.h"

namespace nn::runtime {

enum class FileUse { Data, Library, Program };

/// False where only the code that came with the application may run.
extern const bool canLoadCopies;

/// Empty, and open to be written.
FileDescriptor createMemoryFile(const char *name, FileUse use);
/// Copies up to `most` bytes, which follow those that it has copied before.
/// Gives their number, or -1.
int64_t copyPart(const FileDescriptor &to, const FileDescriptor &from,
                 uint64_t offset, uint64_t most);
/// Makes a library or a program that is written ready to be loaded.
bool finishCodeFile(FileDescriptor &file);
/// For when its code no longer needs the file. It removes only our own.
void removeCodeFile(const char *path);

/// Where the system can, it lets no process shorten the file.
void sealSize(const FileDescriptor &file);
bool isSizeSealed(const FileDescriptor &file);

} // namespace nn::runtime

#endif // NN_RUNTIME_PLATFORM_SYSTEMFILES_H
