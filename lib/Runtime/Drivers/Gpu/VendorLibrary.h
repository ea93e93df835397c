#ifndef NN_RUNTIME_DRIVERS_GPU_VENDORLIBRARY_H
#define NN_RUNTIME_DRIVERS_GPU_VENDORLIBRARY_H

#include <dlfcn.h>
#include <string>

namespace nn::runtime {

/// A GPU's library, which the machine may lack. It is never unloaded, since
/// such libraries leave threads behind.
class VendorLibrary {
public:
  explicit VendorLibrary(const char *name) : handle(dlopen(name, RTLD_NOW)) {
    if (!handle)
      problem = dlerror();
  }

  /// Becomes a pointer to a function of any type.
  struct Symbol {
    void *address;
    template <typename Function>
    operator Function *() const {
      return reinterpret_cast<Function *>(address);
    }
  };

  Symbol find(const char *name) {
    void *address = handle ? dlsym(handle, name) : nullptr;
    if (!address && problem.empty())
      problem = std::string("its library is too old to have ") + name;
    return {address};
  }

  /// Empty if the library and all that was asked for are there.
  std::string problem;

private:
  void *handle;
};

} // namespace nn::runtime

#endif // NN_RUNTIME_DRIVERS_GPU_VENDORLIBRARY_H
