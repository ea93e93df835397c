// Elementwise ops, data movement, pools and reductions.

#include "GpuKernel.h"

#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace nn;

int64_t nn::emitGpuElementwise(GpuKernel &b) {
  return b.forEachItem(countElements(shapeOf(b.epilogue.getResult(0))),
                       [&](Int item) { b.finish(item, Value()); });
}

int64_t nn::emitGpuConcatPart(GpuKernel &b, ConcatOp op, Value input) {
  int64_t run = countElements(shapeOf(input).drop_front(op.getAxis()));
  int64_t distance = countElements(shapeOf(op).drop_front(op.getAxis()));
  return b.forEachItem(countElements(shapeOf(input)), [&](Int item) {
    b.store(b.load(b.getMemory(input), item), b.output,
            item / run * distance + item % run);
  });
}

/// How many threads share one result: enough to fill a GPU, while each still
/// has a few terms.
static int64_t chooseSharers(int64_t results, int64_t terms) {
  constexpr int64_t plentyOfThreads = 1 << 15, minTerms = 4;
  int64_t sharers = 1;
  while (sharers < kGpuThreads && sharers * results < plentyOfThreads &&
         2 * sharers * minTerms <= terms)
    sharers *= 2;
  return sharers;
}

int64_t nn::emitGpuReduction(GpuKernel &b, linalg::GenericOp op) {
  using Values = GpuKernel::Values;
  SmallVector<unsigned> keptLoops, reducedLoops;
  op.getParallelDims(keptLoops);
  op.getReductionDims(reducedLoops);
  auto getSizes = [&,
                   all = op.getStaticLoopRanges()](ArrayRef<unsigned> loops) {
    return llvm::map_to_vector(loops, [&](unsigned loop) { return all[loop]; });
  };
  auto kept = getSizes(keptLoops), reduced = getSizes(reducedLoops);
  int64_t results = countElements(kept), terms = countElements(reduced);
  int64_t sharers = chooseSharers(results, terms),
          owners = kGpuThreads / sharers;

  // Neighbouring threads go along the last axis, which is contiguous.
  bool reducesLast = reducedLoops.back() + 1 == op.getNumLoops();
  Int sharer = reducesLast ? b.thread % sharers : b.thread / owners;
  Int result =
      b.group * owners + (reducesLast ? b.thread / sharers : b.thread % owners);
  SplatElementsAttr initial;
  matchPattern(op.getOutputs().front(), m_Constant(&initial));
  Value neutral = b.op<arith::ConstantOp>(initial.getSplatValue<TypedAttr>());
  BlockArgument accumulator = op.getBody()->getArguments().back();
  auto addTerm = [&](Int i, Values sum) {
    Int term = i * sharers + sharer;
    // A thread with nothing to add reads what is surely there, and drops it.
    Value counts = b.both(term < terms, result < results);
    GpuKernel::Position position(op.getNumLoops(), term);
    for (auto [loop, at] :
         llvm::zip(keptLoops, b.split(result % results, kept)))
      position[loop] = at;
    for (auto [loop, at] :
         llvm::zip(reducedLoops, b.split(term % terms, reduced)))
      position[loop] = at;
    IRMapping known;
    known.map(accumulator, sum[0]);
    sum[0] =
        b.op<arith::SelectOp>(counts, b.evaluate(op, position, known), sum[0]);
    return sum;
  };
  Value sum =
      b.loop(llvm::divideCeil(terms, sharers), neutral, addTerm).front();

  if (sharers > 1) {
    bool isFlag = sum.getType().isInteger(1);
    Value sums = b.share(isFlag ? b.getI8Type() : sum.getType(), kGpuThreads);
    Operation *combiner = op.getBody()->back().getOperand(0).getDefiningOp();
    for (int64_t half = sharers / 2; half > 0; half /= 2) {
      b.store(sum, sums, b.thread);
      b.barrier();
      Value other = b.load(
          sums, (b.thread + half * (reducesLast ? 1 : owners)) % kGpuThreads);
      b.barrier();
      if (isFlag)
        other = b.op<arith::TruncIOp>(sum.getType(), other);
      sum = clone(b, combiner, sum.getType(), {sum, other})->getResult(0);
    }
  }
  b.when(b.both(sharer < 1, result < results), [&] { b.finish(result, sum); });
  return llvm::divideCeil(results, owners);
}
