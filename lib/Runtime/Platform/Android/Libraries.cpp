#include "Runtime/Platform/Posix/System.h"
#include "Runtime/Platform/ResidentLibrary.h"
#include "nn/Runtime/Platform/Paths.h"
#include "nn/Runtime/Platform/SharedObject.h"

#include <filesystem>

namespace nn::runtime {

const VendorNames vendorNames = {"libvulkan.so", "libOpenCL.so", "libcuda.so"};

// An app may start only what was installed with its libraries, and only names
// of this form are.
std::string findShippedHelper(const char *name) {
  Path own;
  if (!resolvePath(pathOfObjectAt(&vendorNames), own) &&
      !resolvePath(ownProgramPath(), own))
    return "";
  return std::filesystem::path(own.data())
      .replace_filename(std::string("lib") + name + ".so");
}

} // namespace nn::runtime
