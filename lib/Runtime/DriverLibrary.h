#ifndef NN_RUNTIME_DRIVERLIBRARY_H
#define NN_RUNTIME_DRIVERLIBRARY_H

#include "nn/Runtime/driver.h"

#include <string>

namespace nn::runtime {

/// Finds `nn_driver_<name>` in a shared library. That is never unloaded, since
/// vendors' libraries leave threads behind. Writing over its file afterwards
/// does no harm.
nn_status loadDriverLibrary(const std::string &path, const char *name,
                            const nn_driver *&table);

} // namespace nn::runtime

#endif // NN_RUNTIME_DRIVERLIBRARY_H
