#include "nn/Compiler/Pipeline.h"

#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/Passes.h"
#include "nn/Compiler/Registration.h"
#include "nn/Devices/Backend.h"

using namespace mlir;

void nn::buildSimplifyPipeline(OpPassManager &pm, const PortOptions &ports) {
  pm.addPass(createReleaseWeights());
  pm.addPass(createInferShapes());
  pm.addPass(createTrimOutputs(ports.outputs));
  pm.addPass(createCancelTransposes());
  pm.addPass(createCanonicalizerPass());
  pm.addPass(createCSEPass());
  pm.addPass(createTieState(ports.state));
  pm.addPass(createFuseOps());
  pm.addPass(createFuseQuantization());
  pm.addPass(createCanonicalizerPass());
  pm.addPass(createCSEPass());
  pm.addPass(createReleaseWeights());
}

void nn::buildPipeline(OpPassManager &pm, const PartitionOptions &partition,
                       const CPUOptions &target, const PortOptions &ports) {
  buildSimplifyPipeline(pm, ports);
  pm.addPass(createPartition(partition));
  pm.addPass(createSchedule());
  pm.addPass(createPlanMemory());
  if (!partition.devices.empty())
    for (const auto &backend : createDeviceBackends())
      backend->buildPipelineFor(target.precision, pm);
  buildCPUPipeline(pm, target);
}
