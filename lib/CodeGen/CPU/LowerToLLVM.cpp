#include "SmallTargets.h"

#include "mlir/Conversion/ArithToLLVM/ArithToLLVM.h"
#include "mlir/Conversion/ControlFlowToLLVM/ControlFlowToLLVM.h"
#include "mlir/Conversion/FuncToLLVM/ConvertFuncToLLVM.h"
#include "mlir/Conversion/LLVMCommon/ConversionTarget.h"
#include "mlir/Conversion/LLVMCommon/TypeConverter.h"
#include "mlir/Conversion/MathToLLVM/MathToLLVM.h"
#include "mlir/Conversion/SCFToControlFlow/SCFToControlFlow.h"
#include "mlir/Conversion/UBToLLVM/UBToLLVM.h"
#include "mlir/Conversion/VectorToLLVM/ConvertVectorToLLVM.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/IR/Threading.h"
#include "nn/CodeGen/CPU/Isa.h"
#include "nn/CodeGen/CPU/Ops.h"
#include "nn/CodeGen/Passes.h"

namespace nn {
#define GEN_PASS_DEF_CPULOWERTOLLVM
#include "nn/CodeGen/Passes.h.inc"
} // namespace nn

using namespace mlir;
using namespace nn::cpu;

/// It leaves what changes or reads the module, so functions can go in parallel.
static LogicalResult convertBody(func::FuncOp function) {
  MLIRContext *context = function.getContext();
  LowerToLLVMOptions options(context);
  const Isa *isa = getIsa(function);
  if (isa && isa->getPointerBits() == 32) {
    options.overrideIndexBitwidth(32);
    prepareForSmallTarget(function, *isa);
  }
  LLVMTypeConverter types(context, options);
  RewritePatternSet patterns(context);
  populateSCFToControlFlowConversionPatterns(patterns);
  arith::populateArithToLLVMConversionPatterns(types, patterns);
  cf::populateControlFlowToLLVMConversionPatterns(types, patterns);
  populateMathToLLVMConversionPatterns(types, patterns);
  ub::populateUBToLLVMConversionPatterns(types, patterns);
  populateVectorToLLVMConversionPatterns(types, patterns);
  LLVMConversionTarget target(*context);
  target.addLegalDialect<func::FuncDialect>();
  return applyFullConversion(function, target, std::move(patterns));
}

static void removeCasts(Operation *root) {
  SmallVector<UnrealizedConversionCastOp> casts;
  root->walk([&](UnrealizedConversionCastOp cast) { casts.push_back(cast); });
  reconcileUnrealizedCasts(casts);
}

static LogicalResult convert(ModuleOp module) {
  MLIRContext *context = module.getContext();
  if (failed(failableParallelForEach(
          context, llvm::to_vector(module.getOps<func::FuncOp>()),
          convertBody)))
    return failure();
  LLVMTypeConverter types(context);
  SymbolTableCollection symbols;
  RewritePatternSet patterns(context);
  populateFuncToLLVMConversionPatterns(types, patterns, &symbols);
  LLVMConversionTarget target(*context);
  target.addLegalOp<ModuleOp, ExportOp>();
  if (failed(applyFullConversion(module, target, std::move(patterns))))
    return failure();
  parallelForEach(context, llvm::to_vector(module.getOps<LLVM::LLVMFuncOp>()),
                  removeCasts);
  return success();
}

namespace {
struct CPULowerToLLVM : nn::impl::CPULowerToLLVMBase<CPULowerToLLVM> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    if (failed(convert(module)))
      return signalPassFailure();
    for (auto function : module.getOps<LLVM::LLVMFuncOp>()) {
      const Isa *isa = getIsa(function);
      if (!isa)
        continue;
      isa = finishForSmallTarget(function, isa);
      function.setLinkage(LLVM::Linkage::Internal);
      function.setNoUnwind(true);
      function.setTargetFeaturesAttr(LLVM::TargetFeaturesAttr::get(
          &getContext(), isa->getFeatures() + isa->tuning.str()));
      function.setTuneCpuAttr(module->getAttrOfType<StringAttr>(kTuneAttr));
    }
  }
};
} // namespace
