#ifndef NN_SUPPORT_TARGETS_H
#define NN_SUPPORT_TARGETS_H

#include "llvm/MC/TargetRegistry.h"
#include "llvm/TargetParser/Triple.h"

namespace nn {

/// LLVM's back end for `triple`, or null if models cannot be compiled for it.
const llvm::Target *findTarget(const llvm::Triple &triple);

} // namespace nn

#endif // NN_SUPPORT_TARGETS_H
