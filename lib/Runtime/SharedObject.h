#ifndef NN_RUNTIME_SHAREDOBJECT_H
#define NN_RUNTIME_SHAREDOBJECT_H

#include "nn/Runtime/model_abi.h"

#include <memory>

namespace nn::runtime {

/// A loaded shared object.
class SharedObject {
public:
  /// Loads what the open file holds now, whatever was loaded from its path or
  /// descriptor before. The descriptor may be closed afterwards.
  nn_status load(int descriptor);
  /// Null if there is no such symbol.
  void *find(const char *symbol) const;

private:
  struct Unload {
    void operator()(void *handle) const;
  };
  std::unique_ptr<void, Unload> handle;
};

} // namespace nn::runtime

#endif // NN_RUNTIME_SHAREDOBJECT_H
