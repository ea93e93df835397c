#ifndef NN_TARGET_OBJECT_REACHABLE_H
#define NN_TARGET_OBJECT_REACHABLE_H

#include "llvm/IR/Module.h"

namespace nn {

/// A copy of `roots`, and of the functions and tables that they refer to,
/// however indirectly. The rest of their module is only declared.
std::unique_ptr<llvm::Module>
cloneReachable(llvm::ArrayRef<llvm::Function *> roots);

} // namespace nn

#endif // NN_TARGET_OBJECT_REACHABLE_H
