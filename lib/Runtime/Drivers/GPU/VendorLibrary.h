#ifndef NN_RUNTIME_DRIVERS_GPU_VENDORLIBRARY_H
#define NN_RUNTIME_DRIVERS_GPU_VENDORLIBRARY_H

#include "Runtime/Platform/ResidentLibrary.h"
#include "Runtime/Support/Error.h"

#include <string>

namespace nn::runtime {

/// A GPU's library, which the machine may lack.
class VendorLibrary {
public:
  explicit VendorLibrary(const char *name) {
    if (library.load(name) != NN_OK)
      problem = nn_last_error();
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
    void *address = library.find(name);
    if (!address && problem.empty())
      problem = std::string("its library is too old to have ") + name;
    return {address};
  }

  /// Empty if the library and all that was asked for are there.
  std::string problem;

private:
  ResidentLibrary library;
};

} // namespace nn::runtime

#endif // NN_RUNTIME_DRIVERS_GPU_VENDORLIBRARY_H
