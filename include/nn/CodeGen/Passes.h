#ifndef NN_CODEGEN_PASSES_H
#define NN_CODEGEN_PASSES_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace nn {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "nn/CodeGen/Passes.h.inc"

/// Gives the ops their part of `nn-convert-to-linalg`.
void registerLinalgLowerings(mlir::DialectRegistry &registry);

struct CPUOptions {
  std::string target, cpu, precision = "float32";
  bool movesWeights = false;
};

/// From a module with regions to one that also holds their CPU code.
void buildCPUPipeline(mlir::OpPassManager &pm, const CPUOptions &options);

struct KernelOptions {
  PackWeightsOptions packing;
  /// As for `nn-expand-quantization`.
  bool usesNearest = false;
  /// Whether to run `nn-chain-steps`.
  bool chainsSteps = false;
  /// As for `nn-fuse-elementwise`.
  unsigned maxTensors = 0;
  /// Whether to run `nn-widen-convolutions`.
  bool widensConvolutions = false;
};

/// From regions of graph ops to fused kernels, for the CPU or for a GPU.
void buildKernelPipeline(mlir::OpPassManager &pm, const KernelOptions &options);

} // namespace nn

#endif // NN_CODEGEN_PASSES_H
