#ifndef NN_CODEGEN_GPU_GPUBACKEND_H
#define NN_CODEGEN_GPU_GPUBACKEND_H

#include "nn/Devices/Backend.h"

namespace nn {

/// A device's option: its largest tile of a product, as pixels by channels.
inline constexpr llvm::StringLiteral kGpuTileOption = "tile";
inline constexpr llvm::StringLiteral kGpuTiles[] = {"64x64", "32x32", "64x32",
                                                    "128x64"};

/// What the kernel generator knows of a kind of GPU.
struct GpuTarget {
  /// How many workgroups it runs side by side.
  int64_t computeUnits;
  /// In each workgroup: a power of two, and at least 128.
  int64_t threads = 256;
  /// Otherwise math functions become polynomials.
  bool hasMathLibrary = false;
  /// Whether it translates `gpu.all_reduce`.
  bool hasGroupSums = false;
  /// Whether it translates `nngpu.has_matrices`, and the gpu dialect's ops on
  /// matrices.
  bool hasMatrices = false;
  /// The most results in a product's tile. A device's option `tile` sets it.
  int64_t tileArea = int64_t{64} * 64;
};

/// A back end that takes the generator's kernels. A GPU language adds its
/// target, and writes the payload.
class GpuBackend : public DeviceBackend {
public:
  virtual GpuTarget getTarget() const = 0;

  DeviceKind getKind() const override { return DeviceKind::Gpu; }
  llvm::StringRef checkOp(mlir::Operation *op) const override;
  void buildPipelineFor(llvm::StringRef precision,
                        mlir::OpPassManager &pm) const override;
};

} // namespace nn

#endif // NN_CODEGEN_GPU_GPUBACKEND_H
