#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/Passes.h"
#include "nn/CodeGen/Passes.h"

void nn::buildKernelPipeline(mlir::OpPassManager &pm,
                             const CPUPackWeightsOptions &options) {
  pm.addPass(createCheckSizes());
  pm.addPass(createExpandQuantization());
  pm.addPass(createExpandComposites());
  pm.addPass(createCPUPackWeights(options));
  pm.addPass(mlir::createCanonicalizerPass());
  pm.addPass(createConvertToLinalg());
  pm.addPass(createFuseElementwise());
  pm.addPass(createCPUFormKernels());
}

void nn::buildCPUPipeline(mlir::OpPassManager &pm,
                          const CPUSelectIsasOptions &options) {
  pm.addPass(createCPUSelectIsas(options));
  mlir::OpPassManager &cpu = pm.nest<mlir::ModuleOp>();
  buildKernelPipeline(cpu, {});
  cpu.addPass(createCPUFormBands());
  cpu.addPass(createCPUPlanScratch());
  cpu.addPass(createCPUEmitKernels());
  cpu.addPass(mlir::createCSEPass());
  cpu.addPass(createCPUExpandMath());
  cpu.addPass(createCPULowerToLLVM());
}
