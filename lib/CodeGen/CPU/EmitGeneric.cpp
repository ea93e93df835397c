// Loop nests for linalg.generic. The last axis is vectorised, with one narrower
// vector for what remains, and the first axes are the work items.

#include "Kernel.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace nn;
using namespace nn::cpu;

/// Enough to share out evenly, and few enough that each is worth finding.
constexpr int64_t kEnoughItems = 32;
constexpr int64_t kElementsPerItem = 512;
constexpr int64_t kTermsAtOnce = 4;

namespace {
struct Loop {
  unsigned axis;
  Dim size;
};
using Loops = SmallVector<Loop>;
using VectorBody = function_ref<void(const Position &, int64_t lanes)>;
} // namespace

static Loops getLoops(linalg::GenericOp generic, utils::IteratorType type) {
  Loops loops;
  for (auto [axis, size, iterator] :
       llvm::enumerate(getLoopSizes(generic), generic.getIteratorTypesArray()))
    if (size != 1 && iterator == type)
      loops.push_back({static_cast<unsigned>(axis), size});
  return loops;
}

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

static Dim countOperations(linalg::GenericOp generic) {
  int64_t count = llvm::count_if(*generic.getBody(), [](Operation &op) {
    return op.hasTrait<OpTrait::Elementwise>() &&
           !op.getResult(0).getType().isIndex();
  });
  return getLoopSizes(generic).product() * count;
}

static void emitNest(Emitter &b, ArrayRef<Loop> loops, Position &position,
                     function_ref<void()> body) {
  if (loops.empty())
    return body();
  b.loop(0, loops.front().size, [&](const Index &i) {
    position[loops.front().axis] = i;
    emitNest(b, loops.drop_front(), position, body);
  });
}

/// Calls `body` for vectors of up to `lanes` along the last of `loops`.
static Dim emitParallelLoops(Kernel &kernel, Loops loops, int64_t rank,
                             int64_t lanes, int64_t elementsPerItem,
                             VectorBody body) {
  Emitter &b = kernel.b;
  Position position(rank);
  if (loops.empty())
    return kernel.forEachItem({}, [&](const Position &) { body(position, 1); });

  Loop inner = loops.pop_back_val();
  Dims items;
  int64_t count = 1;
  while (items.size() < loops.size() && count < kEnoughItems) {
    Dim size = loops[items.size()].size;
    // The first dynamic size is mostly a batch, and that is mostly 1.
    count *= size.isStatic() || !items.isStatic() ? estimateSize(size) : 1;
    items.push_back(size);
  }
  size_t shared = items.size();
  bool isCut = count < kEnoughItems;
  items.push_back(isCut ? ceilDiv(inner.size, elementsPerItem) : 1);

  auto emitVector = [&](const Index &start, int64_t size) {
    position[inner.axis] = start + (size > 1 ? Index::lane() : 0);
    body(position, size);
  };
  auto emitRow = [&](const Index &piece) {
    Index first = piece * elementsPerItem;
    if (!inner.size.isStatic())
      return b.forEachPiece(first,
                            isCut ? b.min(first + elementsPerItem, inner.size)
                                  : inner.size,
                            lanes, emitVector);
    b.withPiece(
        piece, inner.size, isCut ? elementsPerItem : inner.size.getStatic(),
        [&](const Index &base, int64_t total) {
          b.forEachPiece(total, lanes, [&](const Index &start, int64_t size) {
            emitVector(base + start, size);
          });
        });
  };
  return kernel.forEachItem(items, [&](const Position &item) {
    for (size_t i = 0; i < shared; ++i)
      position[loops[i].axis] = item[i];
    emitNest(b, ArrayRef(loops).drop_front(shared), position,
             [&] { emitRow(item.back()); });
  });
}

Work nn::cpu::emitElementwise(Kernel &kernel) {
  linalg::GenericOp generic = kernel.epilogue;
  Loops loops =
      joinLoops(generic, getLoops(generic, utils::IteratorType::parallel));
  // A last axis that would leave most lanes empty is unrolled instead.
  constexpr int64_t maxUnrolled = 4;
  int64_t last = loops.size() < 2 ? 0 : loops.back().size.getStatic();
  bool interleaves = last > 1 && last <= maxUnrolled &&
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
          Value result = isAcrossLanes ? reduceAcrossLanes(position, width)
                                       : reduceInLanes(position, lanes);
          kernel.finish(Vectorizer(b, kernel.pointers, generic, position, lanes)
                            .locate(*generic.getDpsInitOperand(0)),
                        lanes, result);
        });
    return {items,
            estimateCycles(generic, b.isa) + kernel.estimateEpilogueCycles(),
            "reduction", countOperations(generic)};
  }

private:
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

  Value combine(Value sum, Value next) {
    if (!combiner)
      return next;
    // The sum is never NaN, so one instruction does for the usual three.
    if (isa<arith::MaxNumFOp, arith::MinNumFOp>(combiner)) {
      auto wins = isa<arith::MaxNumFOp>(combiner) ? arith::CmpFPredicate::OGT
                                                  : arith::CmpFPredicate::OLT;
      return b.op<arith::SelectOp>(b.op<arith::CmpFOp>(wins, next, sum), next,
                                   sum);
    }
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

  Value getTerm(const Position &position, int64_t lanes) {
    return Vectorizer(b, kernel.pointers, generic, position, lanes)
        .getVector(contribution);
  }

  Value add(Value sum, const Position &position, int64_t lanes) {
    return contribution ? combine(sum, getTerm(position, lanes)) : sum;
  }

  Value reduceInLanes(Position position, int64_t lanes) {
    auto addOne = [&](Value sum) { return add(sum, position, lanes); };
    if (!isa_and_present<arith::AddFOp>(combiner) ||
        isAlwaysAtMost(reduced.back().size, kTermsAtOnce))
      return accumulate(reduced, position, identity(lanes), addOne);

    // Terms are first added in small groups, which do not wait for each other
    // and lose less to rounding.
    auto [axis, size] = reduced.back();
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
    return accumulate(ArrayRef(reduced).drop_back(), position, identity(lanes),
                      [&](Value sum) {
                        sum = accumulate(groups, position, sum, addGroup);
                        return accumulate(
                            Loop{axis, floorMod(size, kTermsAtOnce)}, position,
                            sum, [&](Value sum) {
                              position[axis] =
                                  position[axis] + groups.size * kTermsAtOnce;
                              return addOne(sum);
                            });
                      });
  }

  Value reduceAcrossLanes(Position position, int64_t width) {
    Loop inner = reduced.back();
    auto reducePieces = [&](Dim start, Dim pieces, int64_t lanes) {
      Loops loops = reduced;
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
  Operation *combiner;
  Value contribution;
};
} // namespace

Work nn::cpu::emitReduction(Kernel &kernel, linalg::GenericOp op) {
  return ReductionEmitter(kernel, op).emit();
}
