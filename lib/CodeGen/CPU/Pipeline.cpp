#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/Passes.h"
#include "nn/CodeGen/Passes.h"
#include "nn/Dialect/IR/Ops.h"

void nn::buildCPUPipeline(mlir::OpPassManager &pm,
                          const CPUSelectIsasOptions &options) {
  pm.addPass(createCPUSelectIsas(options));
  mlir::OpPassManager &cpu = pm.nest<mlir::ModuleOp>();
  buildKernelPipeline(cpu, {});
  cpu.addNestedPass<RegionOp>(createCPUFormBands());
  cpu.addNestedPass<RegionOp>(createPlanScratch());
  cpu.addPass(createCPUEmitKernels());
  cpu.addNestedPass<mlir::func::FuncOp>(mlir::createCSEPass());
  cpu.addNestedPass<mlir::func::FuncOp>(createCPUExpandMath());
  cpu.addPass(createCPULowerToLLVM());
}
