// 1. The kernel behind each result of the region writes to the caller's buffer.
// 2. Where a concatenation's inputs are contiguous in it, the kernels behind
//    them write straight into it.
// 3. A scatter, or a concatenation that appends, works in the memory of its
//    first operand if nothing reads that later. This goes for a loop's
//    arguments too, so a pass costs what it changes.
// 4. Every other result gets a buffer. Those of static size share the scratch
//    memory, and the others share the execution's working buffers.

#include "CodeGen/Common/Linalg/LoopSizes.h"

#include "CodeGen/Common/Regions.h"
#include "nn/CodeGen/Kernel/Ops.h"
#include "nn/CodeGen/Passes.h"
#include "nn/Dialect/IR/Ops.h"
#include "nn/Support/Arena.h"
#include "nn/Support/Notes.h"

namespace nn {
#define GEN_PASS_DEF_PLANSCRATCH
#include "nn/CodeGen/Passes.h.inc"
} // namespace nn

using namespace mlir;
using namespace nn;
using namespace nn::kernel;

/// Sets each buffer's `offset` to a number that it shares with none that it is
/// alive with. Sizes are estimates, so like goes with like where it can.
static void numberBuffers(MutableArrayRef<ArenaBuffer> buffers) {
  auto byBirth = llvm::to_vector(llvm::make_pointer_range(buffers));
  llvm::sort(byBirth, [](ArenaBuffer *a, ArenaBuffer *b) {
    return std::pair(a->first, a) < std::pair(b->first, b);
  });
  SmallVector<ArenaBuffer> shared;
  for (ArenaBuffer *buffer : byBirth) {
    auto misfit = [&](const ArenaBuffer &other) {
      return std::tuple(other.last >= buffer->first,
                        other.bytes < buffer->bytes,
                        std::abs(other.bytes - buffer->bytes));
    };
    auto *best = std::ranges::min_element(shared, {}, misfit);
    if (best == shared.end() || best->last >= buffer->first)
      best = &shared.emplace_back(*buffer);
    best->bytes = std::max(best->bytes, buffer->bytes);
    best->last = buffer->last;
    buffer->offset = best - shared.begin();
  }
}

/// Whether each input is one run of bytes in the result.
static bool joinsRuns(ConcatOp op) {
  return dimsOf(op).takeFront(op.getAxis()).product() == 1;
}

namespace {
struct Allocation {
  enum Kind { Scratch, Working, Output };
  Kind kind;
  /// Of the output, or of the buffer among those of its kind.
  size_t index;
  int64_t offset = 0;
  bool operator==(const Allocation &) const = default;
};

class ScratchPlanner {
public:
  explicit ScratchPlanner(RegionOp region) : region(region) {
    list(region.front());
  }

  void run() {
    for (OpOperand &result : region.front().getTerminator()->getOpOperands())
      allocations[getOwner(result.get())] = {Allocation::Output,
                                             result.getOperandNumber()};
    for (Operation *op : ops)
      for (Value tensor : op->getOperands())
        noteRead(locateInOwner(tensor).first, op);
    for (Operation *op : llvm::reverse(ops)) {
      if (auto kernel = dyn_cast<KernelOp>(op))
        placeKernel(kernel);
      else if (isa<ControlFlowOp>(op))
        placeResults(op);
      else if (isa<YieldOp>(op) && isa<LoopOp>(op->getParentOp()))
        placeUpdatedArguments(op);
    }
    for (Operation *op : ops)
      for (Value tensor :
           llvm::concat<Value>(op->getOperands(), op->getResults()))
        keepAlive(locateInOwner(tensor).first, op);
    int64_t scratchBytes = planArena(buffers[Allocation::Scratch]);
    numberBuffers(buffers[Allocation::Working]);
    record(scratchBytes);
    if (wantsNotes(region))
      writeNotes();
  }

private:
  /// Finds the ops that touch memory, and when each begins and ends.
  void list(Block &block) {
    for (Operation &op : block) {
      if (!isa<KernelOp, SizeOp, ControlFlowOp, YieldOp>(op))
        continue;
      // Kernels that take turns need all of their tensors at once.
      int64_t begin = sharesRowsWithNext(op.getPrevNode())
                          ? times[ops.back()].first
                          : std::ssize(ops);
      ops.push_back(&op);
      if (!isa<KernelOp>(op))
        for (Region &inner : op.getRegions())
          list(inner.front());
      times[&op] = {begin, std::ssize(ops) - 1};
    }
  }

  void addBuffer(Value tensor, bool isDynamic) {
    Allocation::Kind kind =
        isDynamic ? Allocation::Working : Allocation::Scratch;
    if (allocations.try_emplace(tensor, Allocation{kind, buffers[kind].size()})
            .second)
      buffers[kind].push_back({estimateSize(countBytes(tensor)), INT64_MAX, 0});
  }

  void noteRead(Value owner, Operation *user) {
    user = owner.getParentBlock()->findAncestorOpInBlock(*user);
    auto [entry, isFirst] = lastReads.try_emplace(owner, user, true);
    if (!isFirst)
      entry->second = {user, entry->second.first != user};
  }

  /// What `kernel` could update in place, and the op in it that does. Null if
  /// there is nothing.
  std::pair<Value, Operation *> findUpdate(KernelOp kernel) {
    Operation *root = getRoot<ProcedureOp>(kernel);
    if (auto concat = getRoot<ConcatOp>(kernel);
        concat && joinsRuns(concat) && !dimsOf(concat).isStatic())
      root = concat;
    if (!root || root->getNumOperands() == 0 ||
        !root->getOperand(0).hasOneUse())
      return {};
    Value base = getOwner(getKernelInput(root->getOperand(0)));
    if (lastReads.lookup(base) != std::pair(kernel.getOperation(), true))
      return {};
    return {base, root};
  }

  /// Gives a loop's argument and its next value one allocation, if only updates
  /// lie between them.
  void placeUpdatedArguments(Operation *yield) {
    for (auto [argument, next, result] :
         llvm::zip(yield->getBlock()->getArguments(),
                   yield->getOperands().drop_front(),
                   yield->getParentOp()->getResults())) {
      Value base = getOwner(next);
      while (base && base.getDefiningOp<KernelOp>() &&
             base.getParentBlock() == yield->getBlock())
        base = findUpdate(base.getDefiningOp<KernelOp>()).first;
      if (base != argument)
        continue;
      addBuffer(result, hasDynamicAllocation(result));
      Allocation allocation = allocations[result];
      allocations[argument] = allocation;
      allocations[getOwner(next)] = allocation;
    }
  }

  void placeKernel(KernelOp kernel) {
    addBuffer(kernel, !countBytes(kernel).isStatic());
    Allocation allocation = allocations[kernel];
    // Such an output may get its memory only when this kernel runs.
    if (allocation.kind == Allocation::Output &&
        !dimsOf(region.getResultTypes()[allocation.index]).isStatic())
      return;
    auto claim = [&](Value owner, Allocation place) {
      return owner.getDefiningOp<KernelOp>() &&
             owner.getParentBlock() == kernel->getBlock() &&
             allocations.try_emplace(owner, place).second;
    };
    auto mark = [](Operation *op, ArrayRef<bool> inPlace) {
      op->setAttr(kInPlaceAttr,
                  DenseBoolArrayAttr::get(op->getContext(), inPlace));
    };
    if (auto [base, root] = findUpdate(kernel); base) {
      SmallVector<bool> inPlace(root->getNumOperands());
      inPlace[0] = claim(base, allocation) || (allocations.contains(base) &&
                                               allocations[base] == allocation);
      return mark(root, inPlace);
    }
    auto concat = getRoot<ConcatOp>(kernel);
    if (!concat || !joinsRuns(concat) ||
        allocation.kind == Allocation::Working ||
        !llvm::all_of(concat.getInputs(),
                      [](Value input) { return dimsOf(input).isStatic(); }))
      return;
    SmallVector<bool> inPlace;
    for (Value input : concat.getInputs()) {
      inPlace.push_back(claim(getOwner(getKernelInput(input)), allocation));
      allocation.offset += getByteSize(input.getType());
    }
    mark(concat, inPlace);
  }

  void placeResults(Operation *op) {
    for (OpResult result : op->getResults())
      addBuffer(result, hasDynamicAllocation(result));
  }

  /// What a branch or loop reads or makes lives through all of it.
  void keepAlive(Value owner, Operation *user) {
    auto allocation = allocations.find(owner);
    if (allocation == allocations.end() ||
        allocation->second.kind == Allocation::Output)
      return;
    user = owner.getParentBlock()->findAncestorOpInBlock(*user);
    ArenaBuffer &buffer =
        buffers[allocation->second.kind][allocation->second.index];
    buffer.first = std::min(buffer.first, times[user].first);
    buffer.last = std::max(buffer.last, times[user].second);
  }

  int64_t getPlace(Value tensor) {
    Allocation allocation = allocations[tensor];
    return allocation.offset +
           (allocation.kind == Allocation::Output
                ? 0
                : buffers[allocation.kind][allocation.index].offset);
  }

  void record(int64_t scratchBytes) {
    Builder b(region);
    for (Operation *op : ops) {
      if (isa<ControlFlowOp>(op))
        op->setAttr(kAllocationsAttr,
                    b.getDenseI64ArrayAttr(llvm::map_to_vector(
                        op->getResults(),
                        [&](Value result) { return getPlace(result); })));
      auto kernel = dyn_cast<KernelOp>(op);
      if (!kernel)
        continue;
      Allocation allocation = allocations[kernel];
      if (allocation.kind == Allocation::Output)
        kernel.setOutput(allocation.index);
      if (allocation.kind == Allocation::Working)
        kernel.setBuffer(getPlace(kernel));
      else
        kernel.setOffset(getPlace(kernel));
    }
    region->setAttr(kScratchBytesAttr, b.getI64IntegerAttr(scratchBytes));
  }

  void writeNotes() {
    using llvm::json::Array;
    Array nodes, places;
    for (Operation *op : ops)
      nodes.push_back(getNodeName(op));
    for (const ArenaBuffer &buffer : buffers[Allocation::Scratch])
      places.push_back(
          Array{buffer.first, buffer.last, buffer.offset, buffer.bytes});
    setNotes(region, llvm::json::Object{{"nodes", std::move(nodes)},
                                        {"buffers", std::move(places)}});
  }

  RegionOp region;
  SmallVector<Operation *> ops;
  DenseMap<Operation *, std::pair<int64_t, int64_t>> times;
  /// The last op to read each tensor, and whether it does so only once.
  DenseMap<Value, std::pair<Operation *, bool>> lastReads;
  DenseMap<Value, Allocation> allocations;
  std::array<SmallVector<ArenaBuffer>, 2> buffers;
};

struct PlanScratch : nn::impl::PlanScratchBase<PlanScratch> {
  void runOnOperation() override {
    for (RegionOp region : getRegionsOf(getOperation()))
      ScratchPlanner(region).run();
  }
};
} // namespace
