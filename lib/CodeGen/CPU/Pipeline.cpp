#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/Passes.h"
#include "nn/CodeGen/Passes.h"

void nn::buildCPUPipeline(mlir::OpPassManager &pm,
                          const CPUSelectIsasOptions &options) {
  pm.addPass(createCPUSelectIsas(options));
  mlir::OpPassManager &cpu = pm.nest<mlir::ModuleOp>();
  cpu.addPass(createCheckSizes());
  cpu.addPass(createExpandQuantization());
  cpu.addPass(createExpandComposites());
  cpu.addPass(createCPUPackWeights());
  cpu.addPass(mlir::createCanonicalizerPass());
  cpu.addPass(createConvertToLinalg());
  cpu.addPass(createFuseElementwise());
  cpu.addPass(createCPUFormKernels());
  cpu.addPass(createCPUFormBands());
  cpu.addPass(createCPUPlanScratch());
  cpu.addPass(createCPUEmitKernels());
  cpu.addPass(mlir::createCSEPass());
  cpu.addPass(createCPUExpandMath());
  cpu.addPass(createCPULowerToLLVM());
}
