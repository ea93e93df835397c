// 1. The kernel behind each result of the region writes to the caller's buffer.
// 2. Where a concatenation's inputs are contiguous in it, the kernels behind
//    them write straight into it.
// 3. Every other result gets a buffer, and those share the scratch memory.

#include "nn/CodeGen/CPU/Ops.h"
#include "nn/CodeGen/Passes.h"
#include "nn/Dialect/Ops.h"
#include "nn/Support/Arena.h"

namespace nn {
#define GEN_PASS_DEF_CPUPLANSCRATCH
#include "nn/CodeGen/Passes.h.inc"
} // namespace nn

using namespace mlir;
using namespace nn;
using namespace nn::cpu;

namespace {
struct Home {
  bool isOutput;
  /// Of the output, or of the scratch buffer.
  size_t index;
  int64_t offset = 0;
};

class ScratchPlanner {
public:
  explicit ScratchPlanner(RegionOp region)
      : region(region), kernels(region.getOps<KernelOp>()) {}

  void run() {
    for (OpOperand &result : region.front().getTerminator()->getOpOperands())
      homes[getOwner(result.get())] = {true, result.getOperandNumber()};
    for (KernelOp kernel : llvm::reverse(kernels)) {
      if (homes.try_emplace(kernel, Home{false, buffers.size()}).second)
        buffers.push_back({getByteSize(kernel.getType()), INT64_MAX, 0});
      if (auto concat = dyn_cast<ConcatOp>(kernel.getBody().front().front()))
        placeInputs(kernel, concat);
    }
    for (auto [time, kernel] : llvm::enumerate(kernels)) {
      keepAlive(kernel, time);
      for (Value input : kernel.getInputs())
        keepAlive(locateInOwner(input).first, time);
    }
    record(planArena(buffers));
  }

private:
  void placeInputs(KernelOp kernel, ConcatOp concat) {
    if (countElements(shapeOf(concat).take_front(concat.getAxis())) != 1)
      return;
    Home next = homes[kernel];
    SmallVector<bool> inPlace;
    for (Value input : concat.getInputs()) {
      Value owner = getOwner(
          kernel.getInputs()[cast<BlockArgument>(input).getArgNumber()]);
      inPlace.push_back(owner.getDefiningOp<KernelOp>() &&
                        homes.try_emplace(owner, next).second);
      next.offset += getByteSize(input.getType());
    }
    concat->setAttr(kInPlaceAttr,
                    DenseBoolArrayAttr::get(kernel.getContext(), inPlace));
  }

  void keepAlive(Value owner, int64_t time) {
    auto home = homes.find(owner);
    if (home == homes.end() || home->second.isOutput)
      return;
    ArenaBuffer &buffer = buffers[home->second.index];
    buffer.first = std::min(buffer.first, time);
    buffer.last = std::max(buffer.last, time);
  }

  void record(int64_t scratchBytes) {
    for (KernelOp kernel : kernels) {
      Home home = homes[kernel];
      if (home.isOutput)
        kernel.setOutput(home.index);
      kernel.setOffset(home.offset +
                       (home.isOutput ? 0 : buffers[home.index].offset));
    }
    region->setAttr(kScratchBytesAttr,
                    Builder(region).getI64IntegerAttr(scratchBytes));
  }

  RegionOp region;
  SmallVector<KernelOp> kernels;
  DenseMap<Value, Home> homes;
  SmallVector<ArenaBuffer> buffers;
};

struct CPUPlanScratch : nn::impl::CPUPlanScratchBase<CPUPlanScratch> {
  void runOnOperation() override {
    for (RegionOp region : getOperation().getOps<RegionOp>())
      ScratchPlanner(region).run();
  }
};
} // namespace
