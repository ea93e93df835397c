// LLVM's part: from IR to an object or a shared library.

#ifndef NN_TARGET_OBJECT_TOOLCHAIN_H
#define NN_TARGET_OBJECT_TOOLCHAIN_H

#include "Linker.h"

#include "llvm/IR/Module.h"

namespace nn {

/// Sets the module's target, which must be one that `findTarget` knows.
void setTarget(llvm::Module &module, const llvm::Triple &triple);
void optimize(llvm::Module &module);

// These optimise the module and make machine code of it, a large one in parts
// on all cores. How it is cut does not depend on the machine.

llvm::Expected<std::string> buildObject(llvm::Module &module);
/// `name` is its file's.
llvm::Expected<std::string> buildLibrary(llvm::Module &module,
                                         llvm::StringRef name);

} // namespace nn

#endif // NN_TARGET_OBJECT_TOOLCHAIN_H
