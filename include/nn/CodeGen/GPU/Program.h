// A region's GPU code is a `gpu.module` beside it, with these attributes.
#ifndef NN_CODEGEN_GPU_PROGRAM_H
#define NN_CODEGEN_GPU_PROGRAM_H

#include "llvm/ADT/Twine.h"

#include <string>

namespace nn {

/// A list of integers for each launch: its kernel's number, its groups, and the
/// `nn_gpu_space`, the index and the offset of each argument.
inline constexpr llvm::StringLiteral kGpuLaunchesAttr = "nn.launches";
inline constexpr llvm::StringLiteral kGpuConstantsAttr = "nn.constants";
inline constexpr llvm::StringLiteral kGpuScratchAttr = "nn.scratch_bytes";

/// In each group of every kernel. Nearly all GPUs allow as many.
inline constexpr int64_t kGpuThreads = 256;

inline std::string getGpuModuleName(llvm::StringRef region) {
  return (region + "_gpu").str();
}

} // namespace nn

#endif // NN_CODEGEN_GPU_PROGRAM_H
