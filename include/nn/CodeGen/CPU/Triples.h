#ifndef NN_CODEGEN_CPU_TRIPLES_H
#define NN_CODEGEN_CPU_TRIPLES_H

#include "llvm/MC/TargetRegistry.h"
#include "llvm/TargetParser/Triple.h"

namespace nn {

/// This machine's, if `name` is empty.
llvm::Triple getTriple(llvm::StringRef name);

/// LLVM's back end for `triple`, or null if models cannot be compiled for it.
const llvm::Target *findTarget(const llvm::Triple &triple);

} // namespace nn

#endif // NN_CODEGEN_CPU_TRIPLES_H
