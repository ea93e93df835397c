// A normalisation or a softmax is a chain of kernels that each read whole rows.
// One launch can run them all if no thread needs what another wrote, but for
// the results of reductions, which all of a row's threads get.

#include "GpuKernel.h"

#include "CodeGen/Common/Linalg/LoopSizes.h"
#include "CodeGen/Common/Regions.h"
#include "nn/CodeGen/Passes.h"

namespace nn {
#define GEN_PASS_DEF_GPUFORMROWS
#include "nn/CodeGen/Passes.h.inc"
} // namespace nn

using namespace mlir;
using namespace nn;
using namespace nn::kernel;

/// A row has one group at most, so a longer one is better spread over the GPU.
constexpr int64_t kMaxRowLength = 8192;

namespace {
class RowChain {
public:
  /// Adds the kernel, unless it cannot join.
  bool add(KernelOp kernel) {
    std::optional<Dims> own = getRowShape(kernel);
    SetVector<Value> all = tensors;
    all.insert_range(kernel.getInputs());
    all.insert(kernel);
    if (!own || (!members.empty() && *own != rows) ||
        all.size() >= kMaxGpuBuffers ||
        estimateSize(dimsOf(kernel).back()) > kMaxRowLength ||
        !llvm::all_of(kernel.getBody().getArguments(),
                      [&](Value input) { return canRead(input); }))
      return false;
    rows = *own;
    tensors = all;
    members.insert(kernel);
    return true;
  }

  bool isReadBy(Operation *op) const {
    return llvm::any_of(op->getOperands(), [&](Value operand) {
      return members.contains(operand.getDefiningOp());
    });
  }

  /// Marks the members as neighbours that share their rows.
  void link() {
    if (members.size() < 2 || llvm::none_of(members, [](Operation *member) {
          return getParts(cast<KernelOp>(member)).root;
        }))
      return;
    // Only constants and views of earlier tensors lie between them.
    for (Operation *member : drop_end(members))
      member->moveBefore(members.back());
    Builder b(members.front());
    for (auto [index, member] : llvm::enumerate(members))
      member->setAttr(kRowsAttr,
                      b.getI64IntegerAttr(members.size() - 1 - index));
  }

private:
  bool canRead(Value input) const {
    if (!members.contains(getKernelInput(input).getDefiningOp()) ||
        dimsOf(input).back() == 1)
      return true;
    return llvm::all_of(input.getUses(), [](OpOperand &use) {
      auto reader = cast<linalg::GenericOp>(use.getOwner());
      return reader.getMatchingIndexingMap(&use).getResults().back() ==
             getAffineDimExpr(reader.getNumLoops() - 1, reader.getContext());
    });
  }

  SetVector<Operation *> members;
  SetVector<Value> tensors;
  Dims rows;
};

struct GPUFormRows : nn::impl::GPUFormRowsBase<GPUFormRows> {
  void runOnOperation() override {
    for (RegionOp region : getRegionsOf(getOperation())) {
      RowChain chain;
      for (Operation &op : region.front()) {
        auto kernel = dyn_cast<KernelOp>(op);
        if (kernel ? chain.add(kernel)
                   : !chain.isReadBy(&op) && !isa<YieldOp>(op))
          continue;
        std::exchange(chain, {}).link();
        if (kernel)
          chain.add(kernel);
      }
    }
  }
};
} // namespace
