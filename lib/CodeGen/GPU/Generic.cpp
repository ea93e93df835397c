// Elementwise ops, data movement, pools, reductions and normalisations.

#include "GpuKernel.h"

#include "CodeGen/Common/Linalg/LoopSizes.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace nn;

Dim nn::emitGpuElementwise(GpuKernel &b) {
  return b.forEachItem(dimsOf(b.epilogue.getResult(0)).product(),
                       [&](Int item) { b.finish(item, Value()); });
}

Dim nn::emitGpuConcatPart(GpuKernel &b, ConcatOp op, Value input) {
  Dim run = dimsOf(input).dropFront(op.getAxis()).product();
  Dim distance = dimsOf(op).dropFront(op.getAxis()).product();
  bool isOneRun = dimsOf(op).takeFront(op.getAxis()).product() == 1;
  return b.forEachItem(dimsOf(input).product(), [&](Int item) {
    b.store(b.load(b.getMemory(input), item), b.output,
            isOneRun ? item : item / run * distance + item % run);
  });
}

Dim nn::emitGpuProcedure(GpuKernel &b, ProcedureOp op) {
  return b.forEachItem(1, [&](Int) {
    IRMapping known;
    int64_t count = 0;
    // In order, so their indices are not needed.
    for (Operation &member : *op.getBody()) {
      for (Value operand : member.getOperands())
        if (operand.getDefiningOp() && !known.contains(operand))
          b.copy(*operand.getDefiningOp(), known);
      if (auto store = dyn_cast<memref::StoreOp>(member))
        b.store(known.lookup(store.getValue()), b.output, b.number(count++));
      else
        b.copy(member, known);
    }
  });
}

/// The CPU cuts longer sums into blocks.
constexpr int64_t kMaxTermsInOrder = 2048;

namespace {
/// Threads that share each result of a reduction.
struct Team {
  /// They are enough to fill a GPU, while each still has `minTerms` terms.
  /// Neighbouring threads go along the last axis, which is contiguous.
  Team(GpuKernel &b, Dim results, Dim terms, int64_t minTerms, bool reducesLast)
      : b(b), results(results) {
    constexpr int64_t plentyOfThreads = 1 << 15;
    // With dynamic sizes, few results are the case that needs the help.
    int64_t fewest = results.isStatic() ? results.getStatic() : 1;
    while (size < b.target.threads && size * fewest < plentyOfThreads &&
           2 * size * minTerms <= estimateSize(terms))
      size *= 2;
    teams = b.target.threads / size;
    stride = reducesLast ? 1 : teams;
    member = reducesLast ? b.thread % size : b.thread / teams;
    result =
        b.group * teams + (reducesLast ? b.thread / size : b.thread % teams);
    hasResult = result < results;
  }

  Dim countGroups() const { return ceilDiv(results, teams); }
  Value isLeader() const { return b.both(member < 1, hasResult); }

  /// Every member gets the result.
  Value reduce(linalg::GenericOp op) const {
    SmallVector<unsigned> keptLoops, reducedLoops;
    op.getParallelDims(keptLoops);
    op.getReductionDims(reducedLoops);
    Dims reduced = getSizes(op, reducedLoops);
    Dim terms = reduced.product();
    // A thread with nothing to add reads what is surely there, and drops it.
    GpuKernel::Position position(op.getNumLoops(), result);
    for (auto [loop, at] : llvm::zip(
             keptLoops, b.split(result % results, getSizes(op, keptLoops))))
      position[loop] = at;
    auto addTerm = [&](Value sum, Int term) {
      for (auto [loop, at] :
           llvm::zip(reducedLoops, b.split(term % terms, reduced)))
        position[loop] = at;
      IRMapping known;
      known.map(op.getBody()->getArguments().back(), sum);
      return b.select(b.both(term < terms, hasResult),
                      b.evaluate(op, position, known), sum);
    };
    Operation *combiner = op.getBody()->back().getOperand(0).getDefiningOp();
    // Folding may have left none, if the terms are constant.
    if (!combiner || !llvm::is_contained(combiner->getOperands(),
                                         op.getRegionOutputArgs().front()))
      return b.loop(minOf(terms, 1), getNeutral(op),
                    [&](Int first, GpuKernel::Values sums) {
                      sums[0] = addTerm(sums[0], first);
                      return sums;
                    })[0];
    if (isa<arith::AddFOp>(combiner) && reducedLoops.size() == 1 &&
        reducedLoops[0] + 1 < op.getNumLoops() &&
        isAlwaysAtMost(terms, kMaxTermsInOrder))
      return sumInOrder(terms, getNeutral(op), addTerm);
    Value sum = b.loop(ceilDiv(terms, size), getNeutral(op),
                       [&](Int i, GpuKernel::Values sums) {
                         sums[0] = addTerm(sums[0], i * size + member);
                         return sums;
                       })[0];
    return b.combineAcross(sum, combiner, size, stride);
  }

  /// Down a column, in the CPU's order: groups of four, one after another. A
  /// variance that is the difference of two such sums shows any other order.
  /// The members still share the loads.
  Value sumInOrder(Dim terms, Value neutral,
                   function_ref<Value(Value, Int)> addTerm) const {
    using Values = GpuKernel::Values;
    constexpr int64_t inGroup = 4;
    Value groups = b.share(neutral.getType(), b.target.threads);
    auto addGroups = [&](Int pass, const Values &initial) {
      Value group = b.loop(inGroup, neutral, [&](Int i, Values sums) {
        sums[0] = addTerm(sums[0], (pass * size + member) * inGroup + i);
        return sums;
      })[0];
      if (size == 1)
        return Values{b.add(initial[0], group)};
      b.store(group, groups, b.thread);
      b.barrier();
      Values result = b.loop(size, initial, [&](Int other, Values sums) {
        sums[0] =
            b.add(sums[0], b.load(groups, other * teams + b.thread % teams));
        return sums;
      });
      b.barrier();
      return result;
    };
    return b.loop(ceilDiv(terms, inGroup * size), neutral, addGroups)[0];
  }

  static Dims getSizes(linalg::GenericOp op, ArrayRef<unsigned> loops) {
    return llvm::map_to_vector(
        loops, [all = getLoopSizes(op)](unsigned loop) { return all[loop]; });
  }

  Value getNeutral(linalg::GenericOp op) const {
    Value initial = op.getOutputs().front();
    if (auto splat = initial.getDefiningOp<tensor::SplatOp>())
      initial = splat.getInput();
    TypedAttr value;
    matchPattern(initial, m_Constant(&value));
    auto all = dyn_cast<SplatElementsAttr>(value);
    return b.op<arith::ConstantOp>(all ? all.getSplatValue<TypedAttr>()
                                       : value);
  }

  GpuKernel &b;
  Dim results;
  int64_t size = 1, teams, stride;
  Int member, result;
  Value hasResult;
};
} // namespace

Dim nn::emitGpuReduction(GpuKernel &b, linalg::GenericOp op) {
  SmallVector<unsigned> loops;
  op.getReductionDims(loops);
  Team team(b, dimsOf(op.getResult(0)).product(),
            Team::getSizes(op, loops).product(), /*minTerms=*/4,
            loops.back() + 1 == op.getNumLoops());
  Value sum = team.reduce(op);
  b.when(team.isLeader(), [&] { b.finish(team.result, sum); });
  return team.countGroups();
}

// A team takes a row through all kernels. Each member has the row's statistics
// in registers, and reads back only the columns that it wrote itself.
Dim nn::emitGpuRows(GpuKernel &b, ArrayRef<kernel::KernelOp> chain) {
  Dim length = 1;
  for (kernel::KernelOp op : chain)
    if (Operation *root = kernel::getParts(op).root)
      length = getLoopSizes(cast<linalg::GenericOp>(root)).back();
  Dim rows = dimsOf(kernel::KernelOp(chain.front())).dropBack().product();
  Team team(b, rows, length, /*minTerms=*/2, /*reducesLast=*/true);
  for (kernel::KernelOp op : chain) {
    b.enter(op);
    Dim columns = dimsOf(op).back();
    if (columns == 1) {
      Value value = b.applyEpilogue(
          team.result % rows,
          b.root ? team.reduce(cast<linalg::GenericOp>(b.root)) : Value());
      b.when(team.isLeader(), [&] { b.store(value, b.output, team.result); });
      b.holdResult(value);
      continue;
    }
    b.repeat(ceilDiv(columns, team.size), [&](Int i) {
      Int column = i * team.size + team.member;
      b.when(b.both(column < columns, team.hasResult),
             [&] { b.finish(team.result * columns + column, Value()); });
    });
  }
  return team.countGroups();
}
