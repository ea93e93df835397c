// Reductions keep a vector of sums, whose lanes run along the results or along
// the terms, whichever is the last axis.

#include "LoopNest.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace nn;
using namespace nn::cpu;

constexpr int64_t kTermsAtOnce = 4;
/// A longer float32 sum would drift, as its terms get small beside it.
constexpr int64_t kTermsInBlock = 2048;

namespace {
/// A generic whose body ends by combining its output with one new value.
class ReductionEmitter {
public:
  ReductionEmitter(Kernel &kernel, linalg::GenericOp generic)
      : kernel(kernel), b(kernel.b), generic(generic),
        reduced(getLoops(generic, utils::IteratorType::reduction)),
        combiner(generic.getBody()->back().getOperand(0).getDefiningOp()) {
    // Reducing single elements or a constant may leave no combiner, once it is
    // folded.
    Value output = generic.getRegionOutputArgs().front();
    if (combiner && llvm::is_contained(combiner->getOperands(), output)) {
      contribution = combiner->getOperand(combiner->getOperand(0) == output);
    } else {
      contribution = generic.getBody()->back().getOperand(0);
      if (contribution == output ||
          llvm::is_contained(generic.getStaticLoopRanges(), 0))
        contribution = nullptr;
      reduced.clear();
    }
    if (reduced.empty())
      combiner = nullptr;
  }

  Work emit() {
    Loops parallel = getLoops(generic, utils::IteratorType::parallel);
    bool isAcrossLanes =
        !reduced.empty() &&
        (parallel.empty() || parallel.back().axis < reduced.back().axis);
    // Several registers, so that their additions overlap.
    int64_t width = 4 * b.isa.lanes;
    Dim items = emitParallelLoops(
        kernel, parallel, generic.getNumLoops(), isAcrossLanes ? 1 : width,
        isAcrossLanes ? 1 : width,
        [&](const Position &position, int64_t lanes) {
          auto reduce = [&](const Loops &block) {
            return isAcrossLanes ? reduceAcrossLanes(block, position, width)
                                 : reduceInLanes(block, position, lanes);
          };
          origin.assign(position.size(), 0);
          Value result =
              mayDrift() ? sumInBlocks(lanes, reduce) : reduce(reduced);
          kernel.finish(Vectorizer(b, kernel.pointers, generic, position, lanes)
                            .locate(*generic.getDpsInitOperand(0)),
                        lanes, result);
        });
    return {items,
            estimateCycles(generic, b.isa) + kernel.estimateEpilogueCycles(),
            "reduction", countOperations(generic)};
  }

private:
  using BlockSum = function_ref<Value(const Loops &)>;

  static Dim countTerms(ArrayRef<Loop> loops) {
    Dim count = 1;
    for (Loop loop : loops)
      count *= loop.size;
    return count;
  }

  bool mayDrift() {
    return isa_and_present<arith::AddFOp>(combiner) &&
           contribution.getType().isF32() &&
           !isAlwaysAtMost(countTerms(reduced), kTermsInBlock);
  }

  /// Each block is summed in float32, and their sums in float64.
  Value sumInBlocks(int64_t lanes, BlockSum sumBlock) {
    Value total = b.zero(VectorType::get(lanes, b.getF64Type()));
    return b.op<arith::TruncFOp>(VectorType::get(lanes, b.getF32Type()),
                                 addBlocks(reduced, 0, total, sumBlock));
  }

  /// The loops before `level` are already cut down to one term.
  Value addBlocks(Loops block, size_t level, Value total, BlockSum sumBlock) {
    auto [axis, size] = block[level];
    int64_t inner =
        countTerms(ArrayRef(block).drop_front(level + 1)).getStatic();
    bool fits = inner >= 0 && inner <= kTermsInBlock;
    int64_t step = fits ? kTermsInBlock / std::max<int64_t>(inner, 1) : 1;
    auto add = [&](Value sum, const Index &start, Dim count) {
      origin[axis] = start;
      block[level].size = count;
      if (!fits)
        return addBlocks(block, level + 1, sum, sumBlock);
      return b.op<arith::AddFOp>(
          sum, b.op<arith::ExtFOp>(sum.getType(), sumBlock(block)));
    };
    total = b.loop(0, floorDiv(size, step), total,
                   [&](const Index &i, const Emitter::Values &sums) {
                     return Emitter::Values{add(sums[0], i * step, step)};
                   })
                .front();
    Dim rest = floorMod(size, step);
    return rest == 0 ? total : add(total, size - rest, rest);
  }

  Value identity(int64_t lanes) {
    Value filled = generic.getOutputs().front();
    auto splat = filled.getDefiningOp<tensor::SplatOp>();
    Attribute initial;
    matchPattern(splat ? splat.getInput() : filled, m_Constant(&initial));
    if (!splat)
      initial = cast<SplatElementsAttr>(initial).getSplatValue<Attribute>();
    return b.op<arith::ConstantOp>(DenseElementsAttr::get(
        VectorType::get(lanes, elementTypeOf(filled)), initial));
  }

  /// Cheaper than the combiner, which also orders the zeros. The comparison
  /// keeps a NaN that is there, and setting all bits brings in a new one.
  Value keepExtreme(Value best, Value next) {
    auto wins = isa<arith::MaximumFOp>(combiner) ? arith::CmpFPredicate::OGT
                                                 : arith::CmpFPredicate::OLT;
    auto type = cast<VectorType>(best.getType());
    Type bits = type.clone(b.getIntegerType(type.getElementTypeBitWidth()));
    best = b.op<arith::SelectOp>(b.op<arith::CmpFOp>(wins, next, best), next,
                                 best);
    Value isNaN = b.op<arith::ExtSIOp>(
        bits, b.op<arith::CmpFOp>(arith::CmpFPredicate::UNO, next, next));
    return b.op<arith::BitcastOp>(
        type, b.op<arith::OrIOp>(b.op<arith::BitcastOp>(bits, best), isNaN));
  }

  Value combine(Value sum, Value next) {
    if (!combiner)
      return next;
    if (isa<arith::MaximumFOp, arith::MinimumFOp>(combiner))
      return keepExtreme(sum, next);
    Operation *copy = b.insert(combiner->clone());
    copy->setOperands({sum, next});
    copy->getResult(0).setType(sum.getType());
    return copy->getResult(0);
  }

  Value accumulate(ArrayRef<Loop> loops, Position &position, Value sum,
                   function_ref<Value(Value)> innermost) {
    if (loops.empty())
      return innermost(sum);
    int64_t size = loops.front().size.getStatic();
    bool isSmallWindow = reduced.size() <= 2 && size > 0 && size <= 3;
    return b
        .unrolledLoop(loops.front().size, isSmallWindow ? size : 1, {sum},
                      [&](const Index &i, const Emitter::Values &sums) {
                        position[loops.front().axis] = i;
                        return Emitter::Values{accumulate(
                            loops.drop_front(), position, sums[0], innermost)};
                      })
        .front();
  }

  Value getTerm(Position position, int64_t lanes) {
    for (auto [coordinate, start] : llvm::zip(position, origin))
      coordinate = coordinate + start;
    return Vectorizer(b, kernel.pointers, generic, position, lanes)
        .getVector(contribution);
  }

  Value add(Value sum, const Position &position, int64_t lanes) {
    return contribution ? combine(sum, getTerm(position, lanes)) : sum;
  }

  Value reduceInLanes(const Loops &block, Position position, int64_t lanes) {
    auto addOne = [&](Value sum) { return add(sum, position, lanes); };
    if (!isa_and_present<arith::AddFOp>(combiner) ||
        isAlwaysAtMost(block.back().size, kTermsAtOnce))
      return accumulate(block, position, identity(lanes), addOne);

    // Terms are first added in small groups, which do not wait for each other
    // and lose less to rounding.
    auto [axis, size] = block.back();
    Loop groups{axis, floorDiv(size, kTermsAtOnce)};
    auto addGroup = [&](Value sum) {
      Index first = position[axis] * kTermsAtOnce;
      Value group;
      for (int64_t term = 0; term < kTermsAtOnce; ++term) {
        position[axis] = first + term;
        group = group ? addOne(group) : getTerm(position, lanes);
      }
      return combine(sum, group);
    };
    return accumulate(
        ArrayRef(block).drop_back(), position, identity(lanes), [&](Value sum) {
          sum = accumulate(groups, position, sum, addGroup);
          return accumulate(Loop{axis, floorMod(size, kTermsAtOnce)}, position,
                            sum, [&](Value sum) {
                              position[axis] =
                                  position[axis] + groups.size * kTermsAtOnce;
                              return addOne(sum);
                            });
        });
  }

  Value reduceAcrossLanes(const Loops &block, Position position,
                          int64_t width) {
    Loop inner = block.back();
    auto reducePieces = [&](Dim start, Dim pieces, int64_t lanes) {
      Loops loops = block;
      loops.back().size = pieces;
      Value sum = accumulate(loops, position, identity(lanes), [&](Value sum) {
        Position piece = position;
        piece[inner.axis] = piece[inner.axis] * lanes + start + Index::lane();
        return add(sum, piece, lanes);
      });
      return foldLanes(sum, lanes);
    };
    Dim rest = floorMod(inner.size, width), whole = floorDiv(inner.size, width);
    Value result = whole == 0 ? identity(1) : reducePieces(0, whole, width);
    auto addPieces = [&](Dim pieces, int64_t lanes) {
      if (pieces != 0 && lanes != 0)
        result =
            combine(result, reducePieces(inner.size - rest, pieces, lanes));
      rest -= pieces * lanes;
    };
    if (rest.isStatic())
      addPieces(1, rest.getStatic());
    for (int64_t lanes : {b.isa.lanes, int64_t{1}})
      addPieces(floorDiv(rest, lanes), lanes);
    return result;
  }

  /// Combines the two halves of a vector until one lane is left.
  Value foldLanes(Value sums, int64_t lanes) {
    Value neutral = identity(lanes);
    for (int64_t half = llvm::PowerOf2Ceil(lanes) / 2; half > 0; half /= 2) {
      auto pick = [&](int64_t first) {
        auto picks = llvm::map_to_vector(llvm::seq(half), [&](int64_t lane) {
          return std::min(first + lane, lanes);
        });
        return b.op<vector::ShuffleOp>(sums, neutral, picks);
      };
      Value low = pick(0);
      sums = combine(low, pick(half));
      neutral = identity(lanes = half);
    }
    return sums;
  }

  Kernel &kernel;
  Emitter &b;
  linalg::GenericOp generic;
  Loops reduced;
  /// Where the block that is being summed begins.
  Position origin;
  Operation *combiner;
  Value contribution;
};
} // namespace

Work nn::cpu::emitReduction(Kernel &kernel, linalg::GenericOp op) {
  return ReductionEmitter(kernel, op).emit();
}
