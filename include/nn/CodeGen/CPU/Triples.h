#ifndef NN_CODEGEN_CPU_TRIPLES_H
#define NN_CODEGEN_CPU_TRIPLES_H

#include "llvm/MC/TargetRegistry.h"
#include "llvm/TargetParser/Triple.h"

namespace nn {

/// This machine's, if `name` is empty.
llvm::Triple getTriple(llvm::StringRef name);

/// For messages.
inline constexpr llvm::StringLiteral kSupportedTargets =
    "x86_64-linux-gnu, x86_64-linux-musl, aarch64-linux-gnu, "
    "armv7-linux-gnueabihf, aarch64-linux-android, x86_64-windows-gnu, "
    "x86_64-windows-msvc, arm64-apple-macos, arm64-apple-ios, wasm32-wasi and "
    "thumbv7em-none-eabihf";

/// LLVM's back end for `triple`, or null if models cannot be compiled for it.
const llvm::Target *findTarget(const llvm::Triple &triple);

/// It has no operating system, one thread, and little memory.
bool isMicrocontroller(const llvm::Triple &triple);

inline bool hasSharedLibraries(const llvm::Triple &triple) {
  return !isMicrocontroller(triple) && !triple.isWasm();
}

} // namespace nn

#endif // NN_CODEGEN_CPU_TRIPLES_H
