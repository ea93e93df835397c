#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/Passes.h"
#include "nn/CodeGen/Passes.h"
#include "nn/Dialect/IR/Ops.h"

void nn::buildKernelPipeline(mlir::OpPassManager &pm,
                             const KernelOptions &options) {
  const PackWeightsOptions &packing = options.packing;
  pm.addPass(createCheckSizes());
  pm.addPass(createPackBlocks());
  pm.addPass(
      createExpandQuantization({packing.signedBytes, options.usesNearest}));
  pm.addPass(createFormAttention({packing.precision == "bfloat16"}));
  pm.addPass(createExpandComposites());
  if (options.widensConvolutions)
    pm.addPass(createWidenConvolutions());
  pm.addPass(createPackWeights(packing));
  pm.addPass(mlir::createCanonicalizerPass());
  if (options.chainsSteps)
    pm.addPass(createChainSteps());
  pm.addNestedPass<RegionOp>(createConvertToLinalg());
  pm.addNestedPass<RegionOp>(createFuseElementwise({options.maxTensors}));
  pm.addNestedPass<RegionOp>(createFormKernels());
}
