#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/Passes.h"
#include "nn/CodeGen/Passes.h"
#include "nn/Dialect/IR/Ops.h"

void nn::buildKernelPipeline(mlir::OpPassManager &pm,
                             const PackWeightsOptions &options, bool isForCpu) {
  pm.addPass(createCheckSizes());
  pm.addPass(createPackBlocks({/*hasKernel=*/isForCpu}));
  pm.addPass(createExpandQuantization({options.signedBytes}));
  if (isForCpu)
    pm.addPass(createFormAttention({options.precision == "bfloat16"}));
  pm.addPass(createExpandComposites());
  pm.addPass(createPackWeights(options));
  pm.addPass(mlir::createCanonicalizerPass());
  pm.addNestedPass<RegionOp>(createConvertToLinalg());
  pm.addNestedPass<RegionOp>(createFuseElementwise());
  pm.addNestedPass<RegionOp>(createFormKernels());
}
