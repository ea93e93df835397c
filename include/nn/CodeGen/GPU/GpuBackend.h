#ifndef NN_CODEGEN_GPU_GPUBACKEND_H
#define NN_CODEGEN_GPU_GPUBACKEND_H

#include "nn/Devices/Backend.h"

namespace nn {

/// What the kernel generator knows of a kind of GPU.
struct GpuTarget {
  /// How many workgroups it runs side by side.
  int64_t computeUnits;
  /// Otherwise math functions become polynomials.
  bool hasMathLibrary;
};

/// A back end that takes the generator's kernels. A GPU language adds its
/// target, and writes the payload.
class GpuBackend : public DeviceBackend {
public:
  virtual GpuTarget getTarget() const = 0;

  DeviceKind getKind() const override { return DeviceKind::Gpu; }
  llvm::StringRef checkOp(mlir::Operation *op) const override;
  void buildPipeline(mlir::OpPassManager &pm) const override;
};

} // namespace nn

#endif // NN_CODEGEN_GPU_GPUBACKEND_H
