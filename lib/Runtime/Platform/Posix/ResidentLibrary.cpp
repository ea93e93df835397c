#include "Runtime/Platform/ResidentLibrary.h"

#include "Runtime/Support/Error.h"

#include <dlfcn.h>

namespace nn::runtime {

nn_status ResidentLibrary::load(const char *path) {
  handle = dlopen(path, RTLD_NOW | RTLD_LOCAL);
  return handle ? NN_OK : fail(NN_DEVICE_UNAVAILABLE, "%s", dlerror());
}

void *ResidentLibrary::find(const char *symbol) const {
  return handle ? dlsym(handle, symbol) : nullptr;
}

} // namespace nn::runtime
