#ifndef NN_RUNTIME_PLATFORM_POSIX_SYSTEM_H
#define NN_RUNTIME_PLATFORM_POSIX_SYSTEM_H

// What the files of this folder need of each system.

#include "nn/Runtime/Platform/FileDescriptor.h"

#include <pthread.h>
#include <sys/types.h>

namespace nn::runtime {

/// It lists this process's open descriptors.
extern const char *const descriptorFolder;

void setUpWorker(pthread_t thread);
/// One for which dlopen gives what the file holds now.
std::string pathToLoad(const FileDescriptor &file);
uint64_t countPageFaults(pid_t process);
/// For a process that has just become a helper.
void setUpHelper(const char *name);
void forbidCoreFile();
/// Closes this process's descriptors from `first` on.
void closeDescriptors(int first);
/// The helper that came with the application, where that is a way to have one.
std::string findShippedHelper(const char *name);

} // namespace nn::runtime

#endif // NN_RUNTIME_PLATFORM_POSIX_SYSTEM_H
