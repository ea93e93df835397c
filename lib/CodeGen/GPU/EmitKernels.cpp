// Takes copies of the regions through the kernel pipeline. Each kernel then
// becomes a `gpu.func` and a launch.

#include "GpuKernel.h"

#include "CodeGen/Common/Math/ExpandMath.h"
#include "nn/CodeGen/GPU/GpuBackend.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/CSE.h"
#include "nn/CodeGen/Passes.h"
#include "nn/Dialect/IR/Schedule.h"
#include "nn/Runtime/gpu_program.h"
#include "llvm/ADT/TypeSwitch.h"

namespace nn {
#define GEN_PASS_DEF_GPUEMITKERNELS
#include "nn/CodeGen/Passes.h.inc"
} // namespace nn

using namespace mlir;
using namespace nn;
using namespace nn::nngpu;

namespace {
class ProgramBuilder {
public:
  ProgramBuilder(OpBuilder b, RegionOp region, GpuTarget target)
      : region(region), target(target),
        module(gpu::GPUModuleOp::create(b, region.getLoc(),
                                        (region.getName() + "_gpu").str())),
        program(ProgramOp::create(
            b, region.getLoc(), getProgramName(region.getName()),
            module.getName(),
            region->getAttrOfType<IntegerAttr>(kernel::kScratchBytesAttr)
                .getInt(),
            b.getArrayAttr({}))) {
    program.getBodyRegion().emplaceBlock();
  }

  void build() {
    for (auto op : region.getOps<kernel::KernelOp>())
      add(op);
    IRRewriter rewriter(module.getContext());
    program.setConstantsAttr(
        rewriter.getArrayAttr(llvm::to_vector(constants.keys())));
    DominanceInfo dominance;
    eliminateCommonSubExpressions(rewriter, dominance, module);
  }

private:
  struct Function {
    StringRef name;
    int64_t groups;
  };

  Function emit(kernel::KernelOp op, ValueRange tensors,
                function_ref<int64_t(GpuKernel &)> body) {
    GpuKernel b(module, NN_GPU_KERNEL_PREFIX + std::to_string(functionCount++),
                op, tensors);
    int64_t groups = body(b);
    if (!target.hasMathLibrary)
      expandMath(b.function, {.hasRounding = true});
    return {b.function.getName(), groups};
  }

  int64_t emitBody(GpuKernel &b) const {
    if (!b.root)
      return emitGpuElementwise(b);
    return TypeSwitch<Operation *, int64_t>(b.root)
        .Case([&](kernel::ConvOp op) {
          return emitGpuConv(b, op, target.computeUnits);
        })
        .Case([&](kernel::DepthwiseOp op) { return emitGpuDepthwise(b, op); })
        .Case([&](linalg::GenericOp op) { return emitGpuReduction(b, op); });
  }

  void add(kernel::KernelOp op) {
    if (auto concat = dyn_cast<ConcatOp>(op.getBody().front().front()))
      return addConcat(op, concat);
    auto [known, isNew] = functions.try_emplace(op);
    if (isNew)
      known->second = emit(op, op.getBody().getArguments(),
                           [&](GpuKernel &b) { return emitBody(b); });
    launch(known->second, op.getInputs(), op, 0);
  }

  // One launch for each input, since a kernel can take only so many.
  void addConcat(kernel::KernelOp op, ConcatOp concat) {
    int64_t rows = countElements(shapeOf(concat).take_front(concat.getAxis()));
    int64_t offset = 0;
    for (auto [index, input] : llvm::enumerate(concat.getInputs())) {
      int64_t bytes = getByteSize(input.getType());
      if (bytes > 0 && !kernel::isMadeInPlace(concat, index)) {
        auto [known, isNew] = copies.try_emplace(
            {input.getType(), concat.getType(), concat.getAxis()});
        if (isNew)
          known->second = emit(op, input, [&](GpuKernel &b) {
            return emitGpuConcatPart(b, concat, input);
          });
        launch(known->second,
               op.getInputs()[cast<BlockArgument>(input).getArgNumber()], op,
               offset);
      }
      offset += bytes / rows;
    }
  }

  void launch(Function function, ValueRange inputs, Value result,
              int64_t resultOffset) {
    auto buffers = llvm::map_to_vector(
        inputs, [&](Value input) { return locate(input, 0); });
    buffers.push_back(locate(result, resultOffset));
    auto b = OpBuilder::atBlockEnd(&program.getBodyRegion().front());
    LaunchOp::create(b, result.getLoc(), function.name, function.groups,
                     b.getArrayAttr(buffers));
  }

  Attribute locate(Value tensor, int64_t offset) {
    auto [owner, distance] = kernel::locateInOwner(tensor);
    auto at = [&, start = distance.getStatic() + offset](
                  BufferSpace space, uint64_t index, uint64_t base = 0) {
      return BufferAttr::get(tensor.getContext(), space, index, base + start);
    };
    if (auto constant = owner.getDefiningOp<ConstantOp>())
      return at(BufferSpace::Constant,
                constants.try_emplace(constant.getValue(), constants.size())
                    .first->second);
    auto op = owner.getDefiningOp<kernel::KernelOp>();
    if (!op)
      return at(BufferSpace::Input, cast<BlockArgument>(owner).getArgNumber());
    return at(op.getOutput() ? BufferSpace::Output : BufferSpace::Scratch,
              op.getOutput().value_or(0), *op.getOffset());
  }

  RegionOp region;
  GpuTarget target;
  gpu::GPUModuleOp module;
  ProgramOp program;
  int64_t functionCount = 0;
  DenseMap<Operation *, Function, kernel::KernelBodyInfo> functions;
  DenseMap<std::tuple<Type, Type, uint64_t>, Function> copies;
  llvm::MapVector<Attribute, int64_t> constants;
};

struct GPUEmitKernels : nn::impl::GPUEmitKernelsBase<GPUEmitKernels> {
  using Base::Base;

  static OpPassManager makePlanner() {
    OpPassManager pm(ModuleOp::getOperationName());
    buildKernelPipeline(
        pm, {.winograd = false, .signedBytes = true, .narrowWeights = false},
        /*isForCpu=*/false);
    pm.addNestedPass<RegionOp>(createPlanScratch());
    return pm;
  }

  void getDependentDialects(DialectRegistry &registry) const override {
    registry.insert<NNGPUDialect, gpu::GPUDialect, LLVM::LLVMDialect,
                    math::MathDialect, memref::MemRefDialect, scf::SCFDialect,
                    vector::VectorDialect>();
    makePlanner().getDependentDialects(registry);
  }

  void runOnOperation() override {
    ModuleOp module = getOperation();
    llvm::StringMap<const GpuBackend *> backends;
    for (DeviceOp device : module.getOps<DeviceOp>())
      if (driver.empty() || device.getDriver() == driver)
        backends[device.getName()] = dynamic_cast<const GpuBackend *>(
            BackendRegistry::get(&getContext()).lookup(device));

    auto b = OpBuilder::atBlockEnd(module.getBody());
    OwningOpRef<ModuleOp> copies = ModuleOp::create(b, module.getLoc());
    for (RegionOp region : module.getOps<RegionOp>()) {
      const GpuBackend *backend = backends.lookup(region.getDevice());
      if (!backend)
        continue;
      if (failed(backend->verifyRegion(region)))
        return signalPassFailure();
      copies->push_back(region.clone());
    }
    OpPassManager planner = makePlanner();
    if (!copies->getBody()->empty() && failed(runPipeline(planner, *copies)))
      return signalPassFailure();

    for (RegionOp region : copies->getOps<RegionOp>())
      ProgramBuilder(b, region, backends[region.getDevice()]->getTarget())
          .build();
  }
};
} // namespace
