#include "Ptx.h"

#include "mlir/Conversion/ArithToLLVM/ArithToLLVM.h"
#include "mlir/Conversion/ControlFlowToLLVM/ControlFlowToLLVM.h"
#include "mlir/Conversion/GPUToNVVM/GPUToNVVMPass.h"
#include "mlir/Conversion/LLVMCommon/ConversionTarget.h"
#include "mlir/Conversion/LLVMCommon/TypeConverter.h"
#include "mlir/Conversion/MathToLLVM/MathToLLVM.h"
#include "mlir/Conversion/MemRefToLLVM/MemRefToLLVM.h"
#include "mlir/Conversion/SCFToControlFlow/SCFToControlFlow.h"
#include "mlir/Conversion/VectorToLLVM/ConvertVectorToLLVM.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/Target/LLVMIR/Dialect/GPU/GPUToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/NVVM/NVVMToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Export.h"
#include "nn/CodeGen/GPU/Ops.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Target/TargetMachine.h"

using namespace mlir;

/// The CUDA driver compiles PTX for any card since the one that it names.
constexpr StringLiteral kOldestCard = "sm_52", kFirstWithDots = "sm_61",
                        kPtxVersion = "+ptx63";

/// `sum`, and the products of two words' bytes.
static Value addDot(ImplicitLocOpBuilder &b, Value x, Value y, Value sum,
                    bool hasDots) {
  if (hasDots)
    return LLVM::CallIntrinsicOp::create(b, sum.getType(),
                                         b.getStringAttr("llvm.nvvm.idp4a.s.s"),
                                         ValueRange{x, y, sum})
        .getResult(0);
  for (int64_t above : {24, 16, 8, 0}) {
    auto getByte = [&](Value word) {
      Value high = arith::ShLIOp::create(
          b, word, arith::ConstantIntOp::create(b, above, 32));
      return arith::ShRSIOp::create(b, high,
                                    arith::ConstantIntOp::create(b, 24, 32));
    };
    Value left = getByte(x), right = getByte(y);
    sum = arith::AddIOp::create(b, arith::MulIOp::create(b, left, right), sum);
  }
  return sum;
}

/// The instruction adds too, so it takes the place of a sum that follows.
static void lowerDot(nn::nngpu::DotOp dot, bool hasDots) {
  auto addition =
      dot->hasOneUse() ? dyn_cast<arith::AddIOp>(*dot->user_begin()) : nullptr;
  Operation *last = addition ? addition.getOperation() : dot;
  ImplicitLocOpBuilder b(dot.getLoc(), last);
  Value sum = addition
                  ? addition->getOperand(addition.getLhs() == dot ? 1 : 0)
                  : arith::ConstantOp::create(b, b.getZeroAttr(dot.getType()));
  auto vector = dyn_cast<VectorType>(dot.getType());
  if (!vector)
    sum = addDot(b, dot.getLhs(), dot.getRhs(), sum, hasDots);
  for (int64_t i = 0; vector && i < vector.getNumElements(); ++i) {
    auto lanes = llvm::map_to_vector(
        ValueRange{dot.getLhs(), dot.getRhs(), sum}, [&](Value all) -> Value {
          return vector::ExtractOp::create(b, all, i);
        });
    sum = vector::InsertOp::create(
        b, addDot(b, lanes[0], lanes[1], lanes[2], hasDots), sum, i);
  }
  last->getResult(0).replaceAllUsesWith(sum);
  if (addition)
    addition.erase();
  dot.erase();
}

static SmallVector<nn::nngpu::DotOp> findDots(gpu::GPUModuleOp module) {
  SmallVector<nn::nngpu::DotOp> dots;
  module.walk([&](nn::nngpu::DotOp dot) { dots.push_back(dot); });
  return dots;
}

static LogicalResult lowerToNvvm(gpu::GPUModuleOp module) {
  MLIRContext *context = module.getContext();
  context->loadDialect<cf::ControlFlowDialect, NVVM::NVVMDialect>();
  LowerToLLVMOptions options(context);
  options.useBarePtrCallConv = true;
  LLVMTypeConverter types(context, options);
  configureGpuToNVVMTypeConverter(types);

  // The GPU's own patterns would turn arithmetic into calls to libdevice, so
  // they come second.
  RewritePatternSet plain(context), own(context);
  populateSCFToControlFlowConversionPatterns(plain);
  arith::populateArithToLLVMConversionPatterns(types, plain);
  cf::populateControlFlowToLLVMConversionPatterns(types, plain);
  populateFinalizeMemRefToLLVMConversionPatterns(types, plain);
  populateMathToLLVMConversionPatterns(types, plain);
  populateVectorToLLVMConversionPatterns(types, plain);
  populateGpuToNVVMConversionPatterns(types, own);
  LLVMConversionTarget target(*context);
  target.addLegalOp<gpu::GPUModuleOp>();
  target.addLegalDialect<NVVM::NVVMDialect>();
  if (failed(applyPartialConversion(module, target, std::move(plain))) ||
      failed(applyFullConversion(module, target, std::move(own))))
    return failure();
  SmallVector<UnrealizedConversionCastOp> casts;
  module.walk([&](UnrealizedConversionCastOp cast) { casts.push_back(cast); });
  reconcileUnrealizedCasts(casts);
  return success();
}

static void optimizeForGpu(llvm::Module &module, llvm::TargetMachine &machine) {
  llvm::LoopAnalysisManager loops;
  llvm::FunctionAnalysisManager functions;
  llvm::CGSCCAnalysisManager components;
  llvm::ModuleAnalysisManager modules;
  llvm::PassBuilder builder(&machine);
  builder.registerModuleAnalyses(modules);
  builder.registerCGSCCAnalyses(components);
  builder.registerFunctionAnalyses(functions);
  builder.registerLoopAnalyses(loops);
  builder.crossRegisterProxies(loops, functions, components, modules);
  builder.buildPerModuleDefaultPipeline(llvm::OptimizationLevel::O3)
      .run(module, modules);
}

static FailureOr<std::string> compileFor(gpu::GPUModuleOp source,
                                         bool hasDots) {
  DialectRegistry registry;
  registerGPUDialectTranslation(registry);
  registerLLVMDialectTranslation(registry);
  registerNVVMDialectTranslation(registry);
  source.getContext()->appendDialectRegistry(registry);
  OwningOpRef<gpu::GPUModuleOp> lowered = source.clone();
  (*lowered)->setDiscardableAttrs(ArrayRef<NamedAttribute>());
  for (nn::nngpu::DotOp dot : findDots(*lowered))
    lowerDot(dot, hasDots);
  if (failed(lowerToNvvm(*lowered)))
    return failure();
  llvm::LLVMContext context;
  std::unique_ptr<llvm::Module> module =
      translateModuleToLLVMIR(*lowered, context);
  if (!module)
    return failure();

  LLVMInitializeNVPTXTargetInfo();
  LLVMInitializeNVPTXTarget();
  LLVMInitializeNVPTXTargetMC();
  LLVMInitializeNVPTXAsmPrinter();
  llvm::Triple triple("nvptx64-nvidia-cuda");
  std::string ignored;
  std::unique_ptr<llvm::TargetMachine> machine(
      llvm::TargetRegistry::lookupTarget(triple, ignored)
          ->createTargetMachine(triple, hasDots ? kFirstWithDots : kOldestCard,
                                kPtxVersion, llvm::TargetOptions(),
                                std::nullopt));
  module->setTargetTriple(triple);
  module->setDataLayout(machine->createDataLayout());
  optimizeForGpu(*module, *machine);

  SmallString<0> text;
  llvm::raw_svector_ostream out(text);
  llvm::legacy::PassManager passes;
  machine->addPassesToEmitFile(passes, out, nullptr,
                               llvm::CodeGenFileType::AssemblyFile);
  passes.run(*module);
  return std::string(text);
}

FailureOr<std::string> nn::compilePtx(gpu::GPUModuleOp module,
                                      std::vector<nn_gpu_shader> &shaders) {
  FailureOr<std::string> source = compileFor(module, /*hasDots=*/false);
  if (failed(source) || findDots(module).empty())
    return source;
  FailureOr<std::string> newer = compileFor(module, /*hasDots=*/true);
  if (failed(newer))
    return failure();
  source->push_back(0);
  newer->resize(llvm::alignTo(newer->size() + 1, 4));
  shaders.push_back({sizeof(nn_gpu_shader), 0, NN_GPU_HAS_DOT_PRODUCT, 0,
                     uint32_t(source->size()), uint32_t(newer->size() / 4)});
  return *source + *newer;
}
