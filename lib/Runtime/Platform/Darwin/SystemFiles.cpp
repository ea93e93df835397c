// A file in memory is a temporary one. One of data has no name, and one of code
// loses it once it is loaded.

#include "Runtime/Platform/SystemFiles.h"

#include "Runtime/Platform/Posix/System.h"
#include "Runtime/Platform/ResidentLibrary.h"
#include "nn/Runtime/Platform/MemoryFile.h"
#include "nn/Runtime/Platform/Paths.h"

#include <TargetConditionals.h>
#include <fcntl.h>
#include <filesystem>
#include <sys/stat.h>
#include <unistd.h>

namespace nn::runtime {

constexpr const char *ownPrefix = "nn-mlir-runtime-";

const VendorNames vendorNames = {
    "libvulkan.1.dylib", "/System/Library/Frameworks/OpenCL.framework/OpenCL",
    "libcuda.dylib"};
const bool canLoadCopies = TARGET_OS_OSX;

FileDescriptor createMemoryFile(const char *name, FileUse use) {
  std::error_code ignored;
  std::string path = std::filesystem::temp_directory_path(ignored) /
                     (std::string(ownPrefix) + name + "-XXXXXX");
  FileDescriptor file = FileDescriptor::createUnique(path);
  if (file && use == FileUse::Data)
    unlink(path.c_str());
  else if (file)
    fchmod(file.get(), S_IRWXU);
  return file;
}

void removeCodeFile(const char *path) {
  if (std::filesystem::path(path).filename().native().starts_with(ownPrefix))
    unlink(path);
}

std::string pathOfMemoryFile(const FileDescriptor &file) {
  Path path;
  return fcntl(file.get(), F_GETPATH, path.data()) == 0 ? path.data() : "";
}

std::string pathToLoad(const FileDescriptor &file) {
  return pathOfMemoryFile(file);
}

} // namespace nn::runtime
