#include "nn/Runtime/Platform/SharedObject.h"

#include "Runtime/Platform/SystemFiles.h"
#include "Runtime/Support/Error.h"
#include "System.h"
#include "nn/Runtime/Platform/Fork.h"

#include <dlfcn.h>
#include <string>
#include <string_view>

namespace nn::runtime {

const char *pathOfObjectAt(const void *address) {
  Dl_info object{};
  return dladdr(address, &object) ? object.dli_fname : "";
}

nn_status SharedObject::load(const FileDescriptor &file) {
  std::string path = pathToLoad(file);
  ForkGuard delay; // A child would find the loader's lists half changed.
  handle.reset(dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL));
  removeCodeFile(path.c_str());
  if (handle)
    return NN_OK;
  const char *reason = dlerror();
  path += ": ";
  if (std::string_view(reason).starts_with(path))
    reason += path.size();
  return fail(NN_BAD_MODEL, "it cannot be loaded: %s", reason);
}

void *SharedObject::find(const char *symbol) const {
  return dlsym(handle.get(), symbol);
}

void SharedObject::Unload::operator()(void *handle) const {
  ForkGuard delay;
  dlclose(handle);
}

} // namespace nn::runtime
