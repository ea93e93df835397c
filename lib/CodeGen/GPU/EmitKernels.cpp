// Takes copies of the regions through the kernel pipeline, and makes a program
// of each.

#include "GpuKernel.h"
#include "ProgramBuilder.h"

#include "CodeGen/Common/Tolerances.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/Pass/PassManager.h"
#include "nn/CodeGen/Passes.h"
#include "nn/Dialect/IR/Schedule.h"

namespace nn {
#define GEN_PASS_DEF_GPUEMITKERNELS
#include "nn/CodeGen/Passes.h.inc"
} // namespace nn

using namespace mlir;
using namespace nn;
using namespace nn::nngpu;

/// A root adds up to five tensors to its epilogue's, in place of its own
/// result. Then come the kernel's result and its sizes.
constexpr unsigned kMaxFusedTensors = kMaxGpuBuffers - 4 - 2;

static LogicalResult readTile(DeviceOp device, GpuTarget &target) {
  auto tile = device.getOptions().getAs<StringAttr>(kGpuTileOption);
  if (!tile)
    return success();
  if (!llvm::is_contained(kGpuTiles, tile.getValue()))
    return emitError(device.getLoc())
           << "device '" << device.getName() << "': option '" << kGpuTileOption
           << "' must be one of " << llvm::join(ArrayRef(kGpuTiles), ", ")
           << ", not '" << tile.getValue() << "'";
  auto [pixels, channels] = tile.getValue().split('x');
  target.tileArea = std::stol(pixels.str()) * std::stol(channels.str());
  return success();
}

/// A GPU does not quantise a product's input. If the step's CPU version did, it
/// would be too far off to check the GPU by.
static void forbidRounding(RegionOp region) {
  for (auto weights : region.getOps<BlockConstantOp>())
    weights.setAllowRounding(false);
}

namespace {
struct GPUEmitKernels : nn::impl::GPUEmitKernelsBase<GPUEmitKernels> {
  using Base::Base;

  OpPassManager makePlanner() const {
    OpPassManager pm(ModuleOp::getOperationName());
    PackWeightsOptions packing{.winograd = false, .signedBytes = true};
    packing.precision = precision;
    buildKernelPipeline(pm,
                        {.packing = packing, .maxTensors = kMaxFusedTensors});
    pm.addNestedPass<RegionOp>(createGPUStoreHalves());
    pm.addNestedPass<RegionOp>(createGPUFormRows());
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
    struct Gpu {
      const GpuBackend *backend;
      GpuTarget target;
    };
    llvm::StringMap<Gpu> gpus;
    for (DeviceOp device : module.getOps<DeviceOp>()) {
      const auto *backend = dynamic_cast<const GpuBackend *>(
          BackendRegistry::get(&getContext()).lookup(device));
      if (!backend || (!driver.empty() && device.getDriver() != driver))
        continue;
      Gpu &gpu = gpus[device.getName()] = {backend, backend->getTarget()};
      if (failed(readTile(device, gpu.target)))
        return signalPassFailure();
      widenTolerance(device, precision);
    }

    auto b = OpBuilder::atBlockEnd(module.getBody());
    OwningOpRef<ModuleOp> copies = ModuleOp::create(b, module.getLoc());
    for (RegionOp region : module.getOps<RegionOp>()) {
      Gpu gpu = gpus.lookup(region.getDevice());
      if (!gpu.backend)
        continue;
      if (failed(gpu.backend->verifyRegion(region)))
        return signalPassFailure();
      forbidRounding(region);
      copies->push_back(region.clone());
    }
    OpPassManager planner = makePlanner();
    if (!copies->getBody()->empty() && failed(runPipeline(planner, *copies)))
      return signalPassFailure();

    for (RegionOp region : copies->getOps<RegionOp>())
      if (failed(buildGpuProgram(b, region, gpus[region.getDevice()].target)))
        return signalPassFailure();
  }
};
} // namespace
