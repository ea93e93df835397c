// LLVM's part: from IR to an object or a shared library.

#ifndef NN_TARGET_OBJECT_TOOLCHAIN_H
#define NN_TARGET_OBJECT_TOOLCHAIN_H

#include "Linker.h"

#include "llvm/IR/Module.h"

namespace nn {

/// Sets the module's target, which must be one that `findTarget` knows.
void setTarget(llvm::Module &module, const llvm::Triple &triple);
void optimize(llvm::Module &module);

/// Optimises the module and makes machine code of it, a large one in parts on
/// all cores. How it is cut does not depend on the machine.
std::vector<ObjectBytes> compileInParts(llvm::Module &module);

} // namespace nn

#endif // NN_TARGET_OBJECT_TOOLCHAIN_H
