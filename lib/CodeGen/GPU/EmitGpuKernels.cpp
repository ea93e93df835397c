// Regions go through the CPU's passes up to planned kernels, which say nothing
// of a CPU yet. Each kernel then becomes a `gpu.func` and a launch.

#include "GpuKernel.h"

#include "../CPU/KernelLibrary.h"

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
#include "nn/Support/Drivers.h"
#include "llvm/ADT/TypeSwitch.h"

namespace nn {
#define GEN_PASS_DEF_GPUEMITKERNELS
#include "nn/CodeGen/Passes.h.inc"
} // namespace nn

using namespace mlir;
using namespace nn;

namespace {
class ProgramBuilder {
public:
  ProgramBuilder(gpu::GPUModuleOp module, bool isCuda)
      : module(module), isCuda(isCuda) {}

  LogicalResult build(RegionOp region) {
    for (Operation &op : region.front().without_terminator()) {
      auto kernel = dyn_cast<cpu::KernelOp>(op);
      if (!isa<cpu::KernelOp, ConstantOp, ReshapeOp, SliceOp>(op) ||
          !dimsOf(op.getResult(0)).isStatic() ||
          (kernel && !kernel.getOps<ProcedureOp>().empty()))
        return op.emitError("a GPU has no kernel for this op");
      if (kernel)
        add(kernel);
    }
    Builder b(module);
    module->setAttr(kGpuLaunchesAttr, b.getArrayAttr(launches));
    module->setAttr(kGpuConstantsAttr,
                    b.getArrayAttr(llvm::to_vector(constants.keys())));
    module->setAttr(kGpuScratchAttr, region->getAttr(cpu::kScratchBytesAttr));
    return success();
  }

private:
  /// A kernel's number, and its groups.
  using Function = std::pair<int64_t, int64_t>;

  Function emit(cpu::KernelOp op, ValueRange tensors,
                function_ref<int64_t(GpuKernel &)> body) {
    GpuKernel b(module, NN_GPU_KERNEL_PREFIX + std::to_string(functionCount),
                op, tensors);
    int64_t groups = body(b);
    // OpenCL has a math library, and PTX has none.
    if (isCuda)
      cpu::expandMath(b.function, *cpu::findIsa("neon"));
    return {functionCount++, groups};
  }

  int64_t emitBody(GpuKernel &b) const {
    // A desktop card, or a phone's or a board's GPU.
    int64_t units = isCuda ? 128 : 16;
    if (!b.root)
      return emitGpuElementwise(b);
    return TypeSwitch<Operation *, int64_t>(b.root)
        .Case([&](cpu::ConvOp op) { return emitGpuConv(b, op, units); })
        .Case([&](cpu::DepthwiseOp op) { return emitGpuDepthwise(b, op); })
        .Case([&](linalg::GenericOp op) { return emitGpuReduction(b, op); });
  }

  void add(cpu::KernelOp op) {
    if (auto concat = dyn_cast<ConcatOp>(op.getBody().front().front()))
      return addConcat(op, concat);
    auto [known, isNew] = functions.try_emplace(op);
    if (isNew)
      known->second = emit(op, op.getBody().getArguments(),
                           [&](GpuKernel &b) { return emitBody(b); });
    launch(known->second, op.getInputs(), op, 0);
  }

  // One launch for each input, since a kernel can take only so many.
  void addConcat(cpu::KernelOp op, ConcatOp concat) {
    int64_t rows = countElements(shapeOf(concat).take_front(concat.getAxis()));
    int64_t offset = 0;
    for (auto [index, input] : llvm::enumerate(concat.getInputs())) {
      int64_t bytes = getByteSize(input.getType());
      if (bytes > 0 && !cpu::isMadeInPlace(concat, index)) {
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
    SmallVector<int64_t> fields{function.first, function.second};
    for (Value input : inputs)
      llvm::append_range(fields, locate(input));
    llvm::append_range(fields, locate(result));
    fields.back() += resultOffset;
    launches.push_back(DenseI64ArrayAttr::get(module.getContext(), fields));
  }

  std::array<int64_t, 3> locate(Value tensor) {
    auto [owner, distance] = cpu::locateInOwner(tensor);
    int64_t offset = distance.getStatic();
    if (auto constant = owner.getDefiningOp<ConstantOp>())
      return {NN_GPU_CONSTANT,
              constants.try_emplace(constant.getValue(), constants.size())
                  .first->second,
              offset};
    auto kernel = owner.getDefiningOp<cpu::KernelOp>();
    if (!kernel)
      return {NN_GPU_INPUT, cast<BlockArgument>(owner).getArgNumber(), offset};
    return {kernel.getOutput() ? NN_GPU_OUTPUT : NN_GPU_SCRATCH,
            static_cast<int64_t>(kernel.getOutput().value_or(0)),
            static_cast<int64_t>(*kernel.getOffset()) + offset};
  }

  gpu::GPUModuleOp module;
  bool isCuda;
  int64_t functionCount = 0;
  DenseMap<Operation *, Function, cpu::KernelBodyInfo> functions;
  DenseMap<std::tuple<Type, Type, uint64_t>, Function> copies;
  SmallVector<Attribute> launches;
  llvm::MapVector<Attribute, int64_t> constants;
};

struct GPUEmitKernels : nn::impl::GPUEmitKernelsBase<GPUEmitKernels> {
  static OpPassManager makePlanner() {
    OpPassManager pm(ModuleOp::getOperationName());
    buildKernelPipeline(pm, {.winograd = false});
    pm.addPass(createCPUPlanScratch());
    return pm;
  }

  void getDependentDialects(DialectRegistry &registry) const override {
    registry.insert<gpu::GPUDialect, LLVM::LLVMDialect, math::MathDialect,
                    memref::MemRefDialect, scf::SCFDialect,
                    vector::VectorDialect>();
    makePlanner().getDependentDialects(registry);
  }

  void runOnOperation() override {
    ModuleOp module = getOperation();
    llvm::StringMap<StringRef> drivers;
    for (DeviceOp device : module.getOps<DeviceOp>())
      drivers[device.getName()] = device.getDriver();
    auto b = OpBuilder::atBlockEnd(module.getBody());
    auto copies = ModuleOp::create(b, module.getLoc());
    for (RegionOp region : module.getOps<RegionOp>())
      if (isGpuDriver(drivers.lookup(region.getDevice())))
        copies.push_back(region.clone());
    OpPassManager planner = makePlanner();
    if (!copies.getBody()->empty() && failed(runPipeline(planner, copies)))
      return signalPassFailure();

    IRRewriter rewriter(&getContext());
    for (RegionOp region : copies.getOps<RegionOp>()) {
      auto code = gpu::GPUModuleOp::create(b, region.getLoc(),
                                           getGpuModuleName(region.getName()));
      if (failed(
              ProgramBuilder(code, drivers[region.getDevice()] == kCudaDriver)
                  .build(region)))
        return signalPassFailure();
      DominanceInfo dominance;
      eliminateCommonSubExpressions(rewriter, dominance, code);
    }
    copies.erase();
  }
};
} // namespace
