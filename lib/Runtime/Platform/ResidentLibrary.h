#ifndef NN_RUNTIME_PLATFORM_RESIDENTLIBRARY_H
#define NN_RUNTIME_PLATFORM_RESIDENTLIBRARY_H

#include "nn/Runtime/model_abi.h"

namespace nn::runtime {

/// This system's names for the GPUs' libraries.
struct VendorNames {
  const char *vulkan, *openCl, *cuda;
};
extern const VendorNames vendorNames;

/// A shared library that is never unloaded, since vendors' libraries leave
/// threads behind. One that cannot be loaded is NN_DEVICE_UNAVAILABLE.
class ResidentLibrary {
public:
  /// The loader searches for a bare name.
  nn_status load(const char *path);
  /// The same, but on Linux writing over its file afterwards does no harm.
  nn_status loadDetached(const char *path);
  /// Null if it has no such symbol, or is not loaded.
  void *find(const char *symbol) const;

private:
  void *handle = nullptr;
};

} // namespace nn::runtime

#endif // NN_RUNTIME_PLATFORM_RESIDENTLIBRARY_H
