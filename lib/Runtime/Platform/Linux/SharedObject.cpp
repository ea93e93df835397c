#include "nn/Runtime/Platform/SharedObject.h"

#include "Runtime/Support/Error.h"
#include "nn/Runtime/Platform/Fork.h"

#include <cerrno>
#include <cstring>
#include <dlfcn.h>
#include <elf.h>
#include <string>
#include <string_view>
#include <sys/stat.h>
#include <unistd.h>

namespace nn::runtime {

const size_t sharedObjectHeaderBytes = sizeof(Elf64_Ehdr);

bool hasSharedObjectMagic(Bytes start) {
  return start.size() >= SELFMAG &&
         std::memcmp(start.data(), ELFMAG, SELFMAG) == 0;
}

const char *pathOfObjectAt(const void *address) {
  Dl_info object{};
  return dladdr(address, &object) ? object.dli_fname : "";
}

/// dlopen returns whatever is still loaded under the same name, and descriptor
/// numbers are reused. So the name spells the file's identity, in components
/// that change nothing: "./" for a one and "/" for a zero.
static std::string uniquePath(int descriptor, const struct stat &file) {
  // A debugger opens this path too, and would wait on a descriptor of its own.
  char self[32] = "self";
  if (ssize_t length = readlink("/proc/self", self, sizeof self - 1);
      length > 0)
    self[length] = '\0';
  std::string path = std::string("/proc/") + self + "/fd/";
  for (uint64_t number : {uint64_t(file.st_dev), uint64_t(file.st_ino)})
    for (int bit = 0; bit < 64; ++bit)
      path += (number >> bit) & 1 ? "./" : "/";
  return path + std::to_string(descriptor);
}

nn_status SharedObject::load(int descriptor) {
  struct stat file;
  if (fstat(descriptor, &file) != 0)
    return fail(NN_FAILED, "%s", std::strerror(errno));
  std::string path = uniquePath(descriptor, file);
  ForkGuard delay; // A child would find the loader's lists half changed.
  handle.reset(dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL));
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
