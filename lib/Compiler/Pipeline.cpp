#include "nn/Compiler/Pipeline.h"

#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/Passes.h"
#include "nn/Compiler/Registration.h"
#include "nn/Devices/Backend.h"

using namespace mlir;

void nn::buildSimplifyPipeline(OpPassManager &pm) {
  pm.addPass(createReleaseWeights());
  pm.addPass(createInferShapes());
  pm.addPass(createCancelTransposes());
  pm.addPass(createCanonicalizerPass());
  pm.addPass(createCSEPass());
  pm.addPass(createFuseOps());
  pm.addPass(createFuseQuantization());
  pm.addPass(createCanonicalizerPass());
  pm.addPass(createCSEPass());
  pm.addPass(createReleaseWeights());
}

void nn::buildPipeline(OpPassManager &pm, const PartitionOptions &partition,
                       const CPUOptions &target) {
  buildSimplifyPipeline(pm);
  pm.addPass(createPartition(partition));
  pm.addPass(createSchedule());
  pm.addPass(createPlanMemory());
  if (!partition.devices.empty())
    for (const auto &backend : createDeviceBackends())
      backend->buildPipeline(pm);
  buildCPUPipeline(pm, target);
}
