#include "mlir/Conversion/ArithToLLVM/ArithToLLVM.h"
#include "mlir/Conversion/ControlFlowToLLVM/ControlFlowToLLVM.h"
#include "mlir/Conversion/FuncToLLVM/ConvertFuncToLLVM.h"
#include "mlir/Conversion/LLVMCommon/ConversionTarget.h"
#include "mlir/Conversion/LLVMCommon/TypeConverter.h"
#include "mlir/Conversion/MathToLLVM/MathToLLVM.h"
#include "mlir/Conversion/SCFToControlFlow/SCFToControlFlow.h"
#include "mlir/Conversion/UBToLLVM/UBToLLVM.h"
#include "mlir/Conversion/VectorToLLVM/ConvertVectorToLLVM.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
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

/// Indices are as wide as pointers. One that comes from 64-bit data must not
/// wrap around into its tensor.
static void narrowIndices(func::FuncOp function) {
  function.walk([](arith::IndexCastOp cast) {
    Value wide = cast.getIn();
    if (!getElementTypeOrSelf(wide).isInteger(64))
      return;
    ImplicitLocOpBuilder b(cast.getLoc(), cast);
    auto bound = [&](int64_t value) {
      return createScalarOrSplatConstant(b, b.getLoc(), wide.getType(), value);
    };
    wide = arith::MinSIOp::create(b, wide, bound(INT32_MAX));
    cast.getInMutable().assign(
        arith::MaxSIOp::create(b, wide, bound(INT32_MIN)));
  });
}

/// For Helium, LLVM 22 folds a product with a power of two into the conversion
/// beside it, and at times takes the wrong power.
static void fenceConversions(func::FuncOp function) {
  auto fence = [](OpBuilder b, Value floats) {
    return LLVM::CallIntrinsicOp::create(
        b, floats.getLoc(), floats.getType(),
        b.getStringAttr("llvm.arithmetic.fence"), floats);
  };
  auto isOfFloats = [](Value value) {
    return isa<VectorType>(value.getType()) &&
           getElementTypeOrSelf(value).isF32();
  };
  function.walk([&](Operation *op) {
    if (isa<LLVM::FPToSIOp, LLVM::FPToUIOp>(op) &&
        isOfFloats(op->getOperand(0)))
      op->setOperand(0, fence(OpBuilder(op), op->getOperand(0)).getResult(0));
    if (isa<LLVM::SIToFPOp, LLVM::UIToFPOp>(op) &&
        isOfFloats(op->getResult(0))) {
      Operation *fenced = fence(OpBuilder(op->getNextNode()), op->getResult(0));
      op->getResult(0).replaceAllUsesExcept(fenced->getResult(0), fenced);
    }
  });
}

/// It leaves what changes or reads the module, so functions can go in parallel.
static LogicalResult convertBody(func::FuncOp function) {
  MLIRContext *context = function.getContext();
  LowerToLLVMOptions options(context);
  const Isa *isa = getIsa(function);
  if (isa && isa->getPointerBits() == 32) {
    options.overrideIndexBitwidth(32);
    narrowIndices(function);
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
  if (failed(applyFullConversion(function, target, std::move(patterns))))
    return failure();
  if (isa && isa->name == "helium")
    fenceConversions(function);
  return success();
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

static bool hasDoubles(Operation *function) {
  auto isDouble = [](Type type) { return getElementTypeOrSelf(type).isF64(); };
  return function
      ->walk([&](Operation *op) {
        return llvm::any_of(op->getResultTypes(), isDouble)
                   ? WalkResult::interrupt()
                   : WalkResult::advance();
      })
      .wasInterrupted();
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
      // Helium has no float64, and LLVM 22 may never finish with such vectors.
      if (isa->name == "helium" && hasDoubles(function))
        isa = findIsa("dsp");
      function.setLinkage(LLVM::Linkage::Internal);
      function.setNoUnwind(true);
      function.setTargetFeaturesAttr(LLVM::TargetFeaturesAttr::get(
          &getContext(), isa->getFeatures() + isa->tuning.str()));
      function.setTuneCpuAttr(module->getAttrOfType<StringAttr>(kTuneAttr));
    }
  }
};
} // namespace
