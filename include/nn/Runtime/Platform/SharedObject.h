#ifndef NN_RUNTIME_PLATFORM_SHAREDOBJECT_H
#define NN_RUNTIME_PLATFORM_SHAREDOBJECT_H

#include "nn/Runtime/model_abi.h"

#include "nn/Runtime/Platform/FileDescriptor.h"
#include "nn/Runtime/Support/Bytes.h"
#include <memory>

namespace nn::runtime {

/// No shared object is shorter.
extern const size_t sharedObjectHeaderBytes;
/// Whether a file that begins so is in this system's format for machine code.
bool hasSharedObjectMagic(Bytes start);

/// Of the loaded file that holds `address`. It may be relative.
const char *pathOfObjectAt(const void *address);

/// A loaded shared object.
class SharedObject {
public:
  /// Loads what the open file holds now, whatever was loaded from its path or
  /// descriptor before. The descriptor may be closed afterwards.
  nn_status load(const FileDescriptor &file);
  /// Null if there is no such symbol.
  void *find(const char *symbol) const;

private:
  struct Unload {
    void operator()(void *handle) const;
  };
  std::unique_ptr<void, Unload> handle;
};

} // namespace nn::runtime

#endif // NN_RUNTIME_PLATFORM_SHAREDOBJECT_H
