// A normalisation, a softmax or a dynamic quantisation is a chain of kernels
// that each read whole rows. They take turns at a few rows at a time, so the
// tensor passes through the caches once, and threads meet only at the end.

#include "CodeGen/Common/Linalg/LoopSizes.h"
#include "CodeGen/Common/Regions.h"
#include "nn/CodeGen/Kernel/Ops.h"
#include "nn/CodeGen/Passes.h"

namespace nn {
#define GEN_PASS_DEF_CPUFORMROWS
#include "nn/CodeGen/Passes.h.inc"
} // namespace nn

using namespace mlir;
using namespace nn;
using namespace nn::kernel;

/// Shorter rows are better taken several to a vector, and threads could not
/// share fewer.
constexpr int64_t kMinRowLength = 32, kMinRows = 4;
constexpr int64_t kMaxKernels = 16, kMaxSkipped = 8;

using Chain = SetVector<Operation *>;

static bool hasLongRows(KernelOp kernel) {
  return llvm::any_of(
      kernel.getOps<linalg::GenericOp>(), [](linalg::GenericOp generic) {
        return estimateSize(getLoopSizes(generic).back()) >= kMinRowLength;
      });
}

/// Whether `next` reads what the chain has in the caches, and can run beside
/// it.
static bool joins(const Chain &chain, KernelOp next, const Dims &rows) {
  if (getRowShape(next) != rows)
    return false;
  bool isNear = false;
  for (Value input : next.getInputs()) {
    Operation *producer = input.getDefiningOp();
    if (producer && !chain.contains(producer) &&
        producer->getBlock() == next->getBlock() &&
        !isa<ConstantOp>(producer) && chain.front()->isBeforeInBlock(producer))
      return false;
    isNear |= chain.contains(producer) ||
              (dimsOf(input).size() > 1 && dimsOf(input).dropBack() == rows &&
               llvm::any_of(chain, [&](Operation *member) {
                 return llvm::is_contained(member->getOperands(), input);
               }));
  }
  return isNear;
}

static Chain findChain(KernelOp first, const Dims &rows) {
  Chain chain;
  chain.insert(first);
  int64_t skipped = 0;
  // No kernel may pass a check of sizes.
  for (Operation *op = first->getNextNode();
       isa<KernelOp, ConstantOp, ReshapeOp, SliceOp>(op) &&
       skipped < kMaxSkipped && std::ssize(chain) < kMaxKernels;
       op = op->getNextNode()) {
    auto kernel = dyn_cast<KernelOp>(op);
    if (kernel && joins(chain, kernel, rows))
      chain.insert(op);
    else
      ++skipped;
  }
  return chain;
}

static void link(const Chain &chain) {
  Builder b(chain.front());
  for (auto [index, member] : llvm::enumerate(chain)) {
    for (Value input : member->getOperands())
      if (auto constant = input.getDefiningOp<ConstantOp>();
          constant && constant->getBlock() == member->getBlock() &&
          chain.front()->isBeforeInBlock(constant))
        constant->moveBefore(chain.front());
    if (index > 0)
      member->moveAfter(chain[index - 1]);
    member->setAttr(kRowsAttr, b.getI64IntegerAttr(chain.size() - 1 - index));
  }
}

static void formRows(Block *block) {
  for (Operation *op = &block->front(); op; op = op->getNextNode()) {
    auto kernel = dyn_cast<KernelOp>(op);
    std::optional<Dims> rows = kernel ? getRowShape(kernel) : std::nullopt;
    if (!rows || estimateSize(rows->product()) < kMinRows ||
        !hasLongRows(kernel))
      continue;
    Chain chain = findChain(kernel, *rows);
    if (chain.size() > 1 && llvm::any_of(chain, [](Operation *member) {
          return getParts(cast<KernelOp>(member)).root;
        })) {
      link(chain);
      op = chain.back();
    }
  }
}

namespace {
struct CPUFormRows : nn::impl::CPUFormRowsBase<CPUFormRows> {
  void runOnOperation() override {
    for (RegionOp region : getRegionsOf(getOperation())) {
      formRows(&region.front());
      region.walk([](ControlFlowOp op) {
        for (Region &inner : op->getRegions())
          formRows(&inner.front());
      });
    }
  }
};
} // namespace
