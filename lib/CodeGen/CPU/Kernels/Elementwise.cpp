#include "LoopNest.h"

using namespace mlir;
using namespace nn;
using namespace nn::cpu;

constexpr int64_t kElementsPerItem = 512;

/// How far the operand's address moves with each step along `axis`.
static Dim getStride(linalg::GenericOp generic, OpOperand &operand,
                     unsigned axis) {
  std::optional<unsigned> own =
      generic.getMatchingIndexingMap(&operand).getResultPosition(
          getAffineDimExpr(axis, generic.getContext()));
  return own ? dimsOf(operand.get()).getStrides()[*own] : 0;
}

/// Joins neighbouring loops that every operand crosses without a jump. The
/// inner axis then runs past its own size, which gives the same addresses.
static Loops joinLoops(linalg::GenericOp generic, ArrayRef<Loop> loops) {
  auto isObserved = [&](unsigned axis) {
    return llvm::any_of(generic.getBody()->getOps<linalg::IndexOp>(),
                        [&](auto index) { return index.getDim() == axis; });
  };
  Loops joined;
  for (Loop inner : loops) {
    bool joins =
        !joined.empty() && !isObserved(joined.back().axis) &&
        !isObserved(inner.axis) &&
        llvm::all_of(generic->getOpOperands(), [&](OpOperand &operand) {
          return getStride(generic, operand, joined.back().axis) ==
                 getStride(generic, operand, inner.axis) * inner.size;
        });
    if (joins)
      inner.size *= joined.pop_back_val().size;
    joined.push_back(inner);
  }
  return joined;
}

Work nn::cpu::emitElementwise(Kernel &kernel) {
  linalg::GenericOp generic = kernel.epilogue;
  Loops loops = getLoops(generic, utils::IteratorType::parallel);
  if (!kernel.takesRows)
    loops = joinLoops(generic, loops);
  // A last axis that would leave most lanes empty is unrolled instead.
  constexpr int64_t maxUnrolled = 4;
  int64_t last = loops.size() < 2 ? 0 : loops.back().size.getStatic();
  bool interleaves = !kernel.takesRows && last > 1 && last <= maxUnrolled &&
                     estimateSize(loops.end()[-2].size) > maxUnrolled;
  unsigned unrolled = interleaves ? loops.pop_back_val().axis : 0;
  Dim items = emitParallelLoops(
      kernel, loops, generic.getNumLoops(),
      (interleaves ? 1 : 2) * kernel.b.isa.lanes, kElementsPerItem,
      [&](const Position &position, int64_t lanes) {
        if (interleaves)
          kernel.finishInterleaved(position, lanes, unrolled, last);
        else
          kernel.finish(position, lanes);
      });
  return {items, kernel.estimateEpilogueCycles(), "elementwise",
          countOperations(generic)};
}
