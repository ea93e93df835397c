#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/Passes.h"
#include "nn/CodeGen/Passes.h"
#include "nn/Dialect/IR/Ops.h"

void nn::buildKernelPipeline(mlir::OpPassManager &pm,
                             const PackWeightsOptions &options,
                             unsigned maxTensors) {
  pm.addPass(createCheckSizes());
  pm.addPass(createPackBlocks());
  pm.addPass(createExpandQuantization({options.signedBytes}));
  pm.addPass(createFormAttention({options.precision == "bfloat16"}));
  pm.addPass(createExpandComposites());
  pm.addPass(createPackWeights(options));
  pm.addPass(mlir::createCanonicalizerPass());
  pm.addNestedPass<RegionOp>(createConvertToLinalg());
  pm.addNestedPass<RegionOp>(createFuseElementwise({maxTensors}));
  pm.addNestedPass<RegionOp>(createFormKernels());
}
