#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/Passes.h"
#include "nn/CodeGen/CPU/Isa.h"
#include "nn/CodeGen/CPU/Triples.h"
#include "nn/CodeGen/Passes.h"
#include "nn/Dialect/IR/Ops.h"

/// Rounding is of use only where an instruction set multiplies the type.
static nn::KernelOptions chooseKernels(const nn::CPUOptions &options) {
  using namespace nn::cpu;
  Operand wanted =
      options.precision == "float16" ? Operand::F16 : Operand::BF16;
  bool isOfUse =
      !llvm::is_contained({"float16", "bfloat16"}, options.precision);
  llvm::Triple triple = nn::getTriple(options.target);
  nn::KernelOptions kernels{.packing = {}, .usesNearest = triple.isX86()};
  for (const Isa *isa : findIsasFor(triple, options.cpu)) {
    kernels.packing.signedBytes = isa->takesSignedBytes();
    // A microcontroller has few lanes to fill, and no memory to spare.
    kernels.widensConvolutions = !isa->isForMicrocontrollers();
    kernels.chainsSteps |= !isa->chooseMultiplier({.input = Operand::U8,
                                                   .weight = Operand::S8,
                                                   .hasSmallPairs = true})
                                .widening.empty();
    for (const Isa *part = isa; part; part = part->base)
      for (const Multiplier &multiplier : part->multipliers)
        isOfUse |= multiplier.input == wanted;
  }
  if (isOfUse)
    kernels.packing.precision = options.precision;
  return kernels;
}

void nn::buildCPUPipeline(mlir::OpPassManager &pm, const CPUOptions &options) {
  KernelOptions kernels = chooseKernels(options);
  pm.addPass(createCPUWidenTolerances({kernels.packing.precision}));
  pm.addPass(
      createCPUSelectIsas({options.target, options.cpu, options.movesWeights}));
  mlir::OpPassManager &cpu = pm.nest<mlir::ModuleOp>();
  buildKernelPipeline(cpu, kernels);
  cpu.addNestedPass<RegionOp>(createCPUFormBands());
  cpu.addNestedPass<RegionOp>(createCPUFormRows());
  cpu.addNestedPass<RegionOp>(createPlanScratch());
  cpu.addPass(createCPUEmitKernels());
  cpu.addNestedPass<mlir::func::FuncOp>(mlir::createCSEPass());
  cpu.addNestedPass<mlir::func::FuncOp>(createCPUExpandMath());
  cpu.addPass(createCPULowerToLLVM());
}
