#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/Passes.h"
#include "nn/CodeGen/Passes.h"
#include "nn/Dialect/IR/Ops.h"

void nn::buildKernelPipeline(mlir::OpPassManager &pm,
                             const PackWeightsOptions &options) {
  pm.addPass(createCheckSizes());
  pm.addPass(createExpandQuantization());
  pm.addPass(createExpandComposites());
  pm.addPass(createPackWeights(options));
  pm.addPass(mlir::createCanonicalizerPass());
  pm.addNestedPass<RegionOp>(createConvertToLinalg());
  pm.addNestedPass<RegionOp>(createFuseElementwise());
  pm.addNestedPass<RegionOp>(createFormKernels());
}
