// Ops that pick the best of many elements, with a binary heap of their indices.

#include "Procedure.h"

using namespace mlir;
using namespace nn;
using Values = Procedure::Values;

namespace {
/// Indices, stored as i32 in a procedure's memory from `origin` on.
class IndexArray {
public:
  IndexArray(Procedure &p, Values origin) : p(p), origin(std::move(origin)) {}

  Value getBits(Value slot) { return p.load(locate(slot)); }
  void setBits(Value slot, Value bits) { p.store(bits, locate(slot)); }
  Value get(Value slot) {
    return p.b.op<arith::IndexCastOp>(p.b.getIndexType(), getBits(slot));
  }
  void set(Value slot, Value index) {
    setBits(slot, p.b.op<arith::IndexCastOp>(p.b.getI32Type(), index));
  }

protected:
  Procedure &p;

private:
  Values locate(Value slot) {
    Values position = origin;
    position.back() = p.b.op<arith::AddIOp>(origin.back(), slot);
    return position;
  }

  Values origin;
};

class Heap : public IndexArray {
public:
  /// Whether the first index belongs above the second.
  using Order = std::function<Value(Value, Value)>;

  Heap(Procedure &p, Values origin, Order isAbove)
      : IndexArray(p, std::move(origin)), isAbove(std::move(isAbove)) {}

  /// Puts `index` in the hole at `slot`, or as far below as it belongs.
  void sink(Value index, Value slot, Value size) {
    LinalgBuilder &b = p.b;
    Values start{slot, b.scale(slot, 2, 1)};
    Values end = p.repeat(
        start, [&](ValueRange at) { return p.isBelow(at[1], size); },
        [&](ValueRange at) {
          Value hole = at[0], left = at[1], last = b.scale(size, 1, -1);
          Value right = b.op<arith::MinUIOp>(b.scale(left, 1, 1), last);
          Value leftIndex = get(left), rightIndex = get(right);
          Value goesRight = isAbove(rightIndex, leftIndex);
          Value child = b.select(goesRight, right, left);
          Value childIndex = b.select(goesRight, rightIndex, leftIndex);
          Value sinks = isAbove(childIndex, index);
          set(hole, childIndex);
          return Values{b.select(sinks, child, hole),
                        b.select(sinks, b.scale(child, 2, 1), size)};
        });
    set(end[0], index);
  }

  /// Orders the first `size` slots.
  void build(Value size) {
    LinalgBuilder &b = p.b;
    Value parents = b.op<arith::ShRUIOp>(size, b.index(1));
    p.forEach(b.index(0), parents, [&](Value i) {
      Value slot = b.op<arith::SubIOp>(parents, b.scale(i, 1, 1));
      sink(get(slot), slot, size);
    });
  }

private:
  Order isAbove;
};
} // namespace

/// Whether element `i` is greater than element `j`, or equal and earlier.
static Value isBetter(Procedure &p, Type element,
                      function_ref<Value(Value)> read, Value i, Value j) {
  Arithmetic numbers(p.b, element);
  Value x = read(i), y = read(j), isEarlier = p.isBelow(i, j);
  Value isGreater = numbers.compare(x, Comparison::Greater, y);
  return p.b.select(numbers.compare(x, Comparison::Equal, y), isEarlier,
                    isGreater);
}

// The result's row holds the best so far, with the worst of them on top. In the
// end it is sorted in place.
static Value lower(LinalgBuilder &b, TopKOp op) {
  Dims shape = dimsOf(op.getInput());
  Procedure p(b, op.getType());
  p.forEachPosition(shape.dropBack(), [&](ValueRange row) {
    auto at = [&](Value i) {
      Values position(row);
      position.push_back(i);
      return position;
    };
    auto isWorse = [&](Value i, Value j) {
      auto read = [&](Value index) {
        Value x = b.load(op.getInput(), at(index));
        if (!isa<FloatType>(x.getType()))
          return x;
        // A NaN ranks last, or else it would upset the order of the others.
        Value least = b.like(x, -INFINITY);
        return b.select(
            b.op<arith::CmpFOp>(arith::CmpFPredicate::OGT, x, least), x, least);
      };
      return isBetter(p, elementTypeOf(op.getInput()), read, j, i);
    };
    Value zero = b.index(0), k = b.index(op.getK());
    Heap best(p, at(zero), isWorse);
    p.forEach(zero, k, [&](Value i) { best.set(i, i); });
    best.build(k);
    p.forEach(k, b.index(shape.back()), [&](Value i) {
      p.when(isWorse(best.get(zero), i), [&] { best.sink(i, zero, k); });
    });
    p.forEach(b.index(1), k, [&](Value i) {
      Value size = b.op<arith::SubIOp>(k, i);
      Value last = best.get(size);
      best.set(size, best.get(zero));
      best.sink(last, zero, size);
    });
  });
  return p.getResult();
}

namespace {
/// Suppresses lazily: a box is compared with those that were taken only when it
/// comes to the top of the heap. If that lowers its score, it sinks again.
class Suppressor {
public:
  /// The memory holds the result's rows, and then three arrays for the boxes.
  static Dim countWords(NonMaxSuppressionOp op) {
    return dimsOf(op).product() + 3 * dimsOf(op.getBoxes())[0];
  }

  Suppressor(Procedure &p, NonMaxSuppressionOp op, Value row)
      : p(p), b(p.b), op(op), row(row), floats(b, b.getF32Type()),
        zero(b.index(0)), count(b.index(op.getCount())),
        taken(p, {b.scale(row, op.getCount(), 0)}), scores(p, {locateArray(0)}),
        compared(p, {locateArray(1)}),
        candidates(p, {locateArray(2)}, [this](Value i, Value j) {
          auto read = [this](Value box) { return getScore(box); };
          return isBetter(this->p, b.getF32Type(), read, i, j);
        }) {}

  void run() {
    p.forEach(zero, count, [&](Value i) { taken.set(i, b.index(-1)); });
    Value size = collectCandidates();
    candidates.build(size);
    p.repeat(
        {size, zero},
        [&](ValueRange at) {
          Value hasRoom = p.isBelow(at[1], count);
          return both(p.isBelow(zero, at[0]), hasRoom);
        },
        [&](ValueRange at) { return judgeBest(at[0], at[1]); });
  }

private:
  Value locateArray(int which) {
    return b.index(dimsOf(op).product() + which * dimsOf(op.getBoxes())[0]);
  }
  Value both(Value x, Value y) { return b.op<arith::AndIOp>(x, y); }
  Value times(Value x, Value y) { return b.op<arith::MulFOp>(x, y); }
  Value countIf(Value holds, Value total, int64_t step) {
    return b.select(holds, b.scale(total, 1, step), total);
  }
  Value readScalar(Value tensor) {
    return b.load(tensor, Values(rankOf(tensor), zero));
  }
  Value isHighEnough(Value score) {
    return floats.compare(score, Comparison::Greater,
                          readScalar(op.getMinScore()));
  }
  Value getScore(Value box) {
    return b.op<arith::BitcastOp>(b.getF32Type(), scores.getBits(box));
  }
  void setScore(Value box, Value score) {
    scores.setBits(box, b.op<arith::BitcastOp>(b.getI32Type(), score));
  }

  Value collectCandidates() {
    Value boxes = b.index(dimsOf(op.getBoxes())[0]);
    return p.repeat(
        {zero, zero}, [&](ValueRange at) { return p.isBelow(at[0], boxes); },
        [&](ValueRange at) {
          Value box = at[0], score = b.load(op.getScores(), {row, box});
          setScore(box, score);
          compared.set(box, zero);
          candidates.set(at[1], box);
          return Values{b.scale(box, 1, 1),
                        countIf(isHighEnough(score), at[1], 1)};
        })[1];
  }

  Value getOverlap(Value first, Value second) {
    Value none = b.number(b.getF32Type(), 0), one = b.like(none, 1);
    Value firstArea = one, secondArea = one, shared = one;
    for (int axis : {0, 1}) {
      auto edges = [&](Value box) {
        return std::array{b.load(op.getBoxes(), {box, b.index(axis)}),
                          b.load(op.getBoxes(), {box, b.index(axis + 2)})};
      };
      auto [low, high] = edges(first);
      auto [otherLow, otherHigh] = edges(second);
      firstArea = times(firstArea, floats.subtract(high, low));
      secondArea = times(secondArea, floats.subtract(otherHigh, otherLow));
      Value end = floats.combine(Reduction::Min, high, otherHigh);
      Value length =
          floats.subtract(end, floats.combine(Reduction::Max, low, otherLow));
      shared = times(shared, b.clamp(length, 0, INFINITY));
    }
    Value whole =
        floats.subtract(b.op<arith::AddFOp>(firstArea, secondArea), shared);
    Value overlap = floats.divide(shared, whole);
    return b.select(floats.compare(shared, Comparison::Greater, none), overlap,
                    none);
  }

  /// The box's score, after the boxes that were taken since it was last seen.
  Value rescore(Value box, Value total) {
    return p.repeat(
        {compared.get(box), getScore(box)},
        [&](ValueRange at) {
          Value hasMore = p.isBelow(at[0], total);
          return both(hasMore, isHighEnough(at[1]));
        },
        [&](ValueRange at) {
          Value overlap = getOverlap(box, taken.get(at[0])), score = at[1];
          if (op.getDecay()) {
            Value rate = b.op<arith::NegFOp>(readScalar(op.getDecay()));
            score = times(
                score, b.op<math::ExpOp>(times(times(rate, overlap), overlap)));
          }
          Value isDropped = floats.compare(overlap, Comparison::Greater,
                                           readScalar(op.getMaxOverlap()));
          return Values{b.scale(at[0], 1, 1),
                        b.select(isDropped, b.like(score, -INFINITY), score)};
        })[1];
  }

  /// Gives the new numbers of candidates and of taken boxes.
  Values judgeBest(Value size, Value total) {
    Value box = candidates.get(zero), before = getScore(box);
    Value score = rescore(box, total);
    setScore(box, score);
    compared.set(box, total);
    Value isTaken = floats.compare(score, Comparison::Equal, before);
    p.when(isTaken, [&] { taken.set(total, box); });
    Value hasChanged = floats.compare(score, Comparison::NotEqual, before);
    Value stays = both(hasChanged, isHighEnough(score));
    Value fewer = b.scale(size, 1, -1);
    size = b.select(stays, size, fewer);
    candidates.sink(b.select(stays, box, candidates.get(fewer)), zero, size);
    return {size, countIf(isTaken, total, 1)};
  }

  Procedure &p;
  LinalgBuilder &b;
  NonMaxSuppressionOp op;
  Value row;
  Arithmetic floats;
  Value zero, count;
  IndexArray taken, scores;
  /// For each box, how many of the taken ones its score accounts for.
  IndexArray compared;
  Heap candidates;
};
} // namespace

static Value suppressRows(LinalgBuilder &b, NonMaxSuppressionOp op) {
  Procedure p(b, getTensorType({Suppressor::countWords(op)}, b.getI32Type()));
  p.forEachPosition({dimsOf(op)[0]},
                    [&](ValueRange row) { Suppressor(p, op, row[0]).run(); });
  return p.getResult();
}

static Value lower(LinalgBuilder &b, NonMaxSuppressionOp op) {
  Value words = suppressRows(b, op);
  return b.generate(op.getType(), [&](ValueRange i) {
    return b.load(words,
                  b.op<arith::AddIOp>(b.scale(i[0], op.getCount(), 0), i[1]));
  });
}

void nn::attachSelectionLowerings(MLIRContext &context) {
  attachLowering(context,
                 [](LinalgBuilder &b, auto op) -> decltype(lower(b, op)) {
                   return lower(b, op);
                 });
}
