// A team of threads takes one query, and the keys a block at a time, with a
// running maximum and sum. So only a block of scores exists:
//
// 1. Each member scores one key.
// 2. Each finds the new maximum, and weighs its key against it.
// 3. Each adds the block's weighted values, for some columns of the result.
//
// The teams of a group are of one head, so they read the same keys. If the op
// is split, each part of a query has a team.

#include "GpuKernel.h"

#include "mlir/Dialect/Math/IR/Math.h"

#include <cfloat>

using namespace mlir;
using namespace nn;
using Predicate = arith::CmpFPredicate;

constexpr int64_t kTeam = 32;

namespace {
class Attention {
public:
  using Values = GpuKernel::Values;

  Attention(GpuKernel &b, kernel::FlashAttentionOp op)
      : b(b), op(op), queries(op.getSizes()[1]), keys(op.getSizes()[2]),
        parts(op.getIsSplit() ? dimsOf(op)[0] : 1),
        keySize(op.getSizes()[3].getStatic()),
        valueSize(op.getSizes()[4].getStatic()),
        teams(b.target.threads / kTeam) {}

  Dim emit() {
    Dims grid{op.getSizes()[0], ceilDiv(queries * parts, teams)};
    GpuKernel::Position at = b.split(b.group, grid);
    head = at[0];
    firstItem = at[1] * teams;
    Int item = firstItem + b.thread / kTeam;
    hasQuery = item < queries * parts;
    query = item / parts;
    part = item % parts;
    member = b.thread % kTeam;
    scores = b.share(b.getF32Type(), b.target.threads);
    weights = b.share(b.getF32Type(), b.target.threads);

    // The maximum is finite, so that hidden keys weigh nothing even if all are.
    Values state(2 + llvm::divideCeil(valueSize, kTeam), b.real(0));
    state[0] = b.real(-FLT_MAX);
    Dim cached = op.getCached().value_or(0);
    if (op.getCached())
      state = attend(op.getCache()[0], op.getCache()[1], 0, cached, state);
    finish(attend(op.getKey(), op.getValue(), cached, keys - cached, state));
    return grid.product();
  }

private:
  /// Where a row of the head's matrix begins.
  Int locate(const Dims &view, Int row) {
    Dims sizes;
    for (size_t i = 2; i < view.size(); i += 2)
      sizes.push_back(view[i]);
    Int offset = b.number(view[0]);
    for (auto [i, digit] : llvm::enumerate(b.split(head, sizes)))
      offset = offset + digit * view[2 * i + 3];
    return offset + row * view[1];
  }

  static bool hasRuns(const Dims &view) {
    bool result = isMultiple(view[0], kGpuVector);
    for (size_t i = 1; i < view.size(); i += 2)
      result &= isMultiple(view[i], kGpuVector);
    return result;
  }

  /// No two positions are further apart, and sums with it cannot overflow.
  Int getWindowEnd(int end) {
    constexpr int64_t far = 1 << 29;
    return b.number(clampDim((*op.getWindow())[end], -far, far));
  }

  Value score(Value isInside, Value source, Int row, Int key) {
    int64_t run = keySize % kGpuVector == 0 && hasRuns(op.getQueryView()) &&
                          hasRuns(op.getKeyView())
                      ? kGpuVector
                      : 1;
    Int left = locate(op.getQueryView(), query),
        right = locate(op.getKeyView(), row);
    Value sum = b.loop(keySize / run, b.real(0), [&](Int i, Values sums) {
      Values own =
          b.loadRun(isInside, b.getMemory(op.getQuery()), left + i * run, run);
      for (auto [x, y] : llvm::zip(own, b.loadRun(isInside, b.getMemory(source),
                                                  right + i * run, run)))
        sums[0] = b.multiplyAdd(x, y, sums[0]);
      return sums;
    })[0];
    sum = b.op<arith::MulFOp>(sum, b.real(op.getScale().convertToFloat()));
    if (float cap = op.getCap().convertToFloat(); cap > 0)
      sum = b.op<arith::MulFOp>(
          b.op<math::TanhOp>(b.op<arith::DivFOp>(sum, b.real(cap))),
          b.real(cap));
    if (op.getMask())
      sum = b.add(sum, b.loadIf(isInside, b.getMemory(op.getMask()),
                                locate(*op.getMaskView(), query) + key));
    for (int end = 0; end < 2 && op.getWindow(); ++end)
      isInside = b.both(b.op<arith::CmpIOp>(end ? arith::CmpIPredicate::sle
                                                : arith::CmpIPredicate::sge,
                                            (key - query).value,
                                            getWindowEnd(end).value),
                        isInside);
    return b.select(isInside, sum, b.real(-INFINITY));
  }

  /// The rows of each part that some query of the group can see.
  std::pair<Int, Int> findVisible(Dim first, Dim share) {
    Int begin = b.number(0), end = b.number(share);
    if (!op.getWindow())
      return {begin, end};
    Value isWhole = b.number(parts) < 2;
    auto bound = [&](Int key, Int least, Int otherwise) -> Int {
      Value row = b.op<arith::MinSIOp>(
          b.op<arith::MaxSIOp>((key + -first).value, least.value), end.value);
      return {&b, b.select(isWhole, row, otherwise.value)};
    };
    begin = bound(firstItem + getWindowEnd(0), begin, begin);
    return {begin, bound(firstItem + teams + getWindowEnd(1), begin, end)};
  }

  /// Takes `count` keys, of which the first has the number `first`. The state
  /// is the maximum, the sum of the weights, and the member's columns.
  Values attend(Value keyRows, Value valueRows, Dim first, Dim count,
                const Values &initial) {
    Dim share = ceilDiv(count, parts);
    auto [begin, end] = findVisible(first, share);
    Int teamStart = b.thread - member;
    auto addBlock = [&](Int block, Values state) {
      Int start = begin + block * kTeam;
      auto getRow = [&](Int i) { return part * share + start + i; };
      auto isThere = [&](Int i) {
        return b.both(b.both(start + i < end, getRow(i) < count), hasQuery);
      };
      Value own = score(isThere(member), keyRows, getRow(member),
                        getRow(member) + first);
      b.store(own, scores, b.thread);
      b.barrier();

      // A NaN is passed over here, and reaches the result through its weight.
      Value most = b.loop(kTeam, state[0], [&](Int i, Values best) {
        Value next = b.load(scores, teamStart + i);
        best[0] = b.select(b.op<arith::CmpFOp>(Predicate::OGT, next, best[0]),
                           next, best[0]);
        return best;
      })[0];
      auto weigh = [&](Value score) {
        return b.op<math::ExpOp>(b.op<arith::SubFOp>(score, most));
      };
      b.store(weigh(own), weights, b.thread);
      Value fade = weigh(std::exchange(state[0], most));
      for (Value &sum : llvm::drop_begin(state))
        sum = b.op<arith::MulFOp>(sum, fade);
      b.barrier();

      Int rest = end - start;
      Int length{&b, b.op<arith::MinUIOp>(rest.value, b.number(kTeam).value)};
      return b.loop(length, state, [&](Int i, Values sums) {
        Value weight = b.load(weights, teamStart + i);
        sums[1] = b.add(sums[1], weight);
        Int row = locate(op.getValueView(), getRow(i));
        for (auto [chunk, sum] : llvm::enumerate(llvm::drop_begin(sums, 2))) {
          Int column = member + chunk * kTeam;
          Value value = b.loadIf(b.both(column < valueSize, isThere(i)),
                                 b.getMemory(valueRows), row + column);
          sum = b.multiplyAdd(weight, value, sum);
        }
        return sums;
      });
    };
    return b.loop((end - begin + (kTeam - 1)) / kTeam, initial, addBlock);
  }

  void finish(const Values &state) {
    Int row = locate(op.getResultView(), query);
    Value total = state[1], isKept = b.number(0) < keys;
    if (op.getClearsHidden() || op.getClearsNan())
      isKept = b.op<arith::CmpFOp>(op.getClearsNan() ? Predicate::OGT
                                                     : Predicate::UNE,
                                   total, b.real(0));
    if (op.getIsSplit()) {
      row = row + part * dimsOf(op).dropFront().product();
      b.when(b.both(member < 2, hasQuery), [&] {
        b.store(b.pick({state[0], total}, member), b.output,
                row + member + valueSize);
      });
    }
    for (auto [chunk, sum] : llvm::enumerate(llvm::drop_begin(state, 2))) {
      Int column = member + chunk * kTeam;
      b.when(b.both(column < valueSize, hasQuery), [&] {
        b.store(
            op.getIsSplit()
                ? sum
                : b.select(isKept, b.op<arith::DivFOp>(sum, total), b.real(0)),
            b.output, row + column);
      });
    }
  }

  GpuKernel &b;
  kernel::FlashAttentionOp op;
  Dim queries, keys, parts;
  int64_t keySize, valueSize, teams;
  /// An item is a part of a query.
  Int head{}, firstItem{}, query{}, part{}, member{};
  Value hasQuery, scores, weights;
};
} // namespace

Dim nn::emitGpuAttention(GpuKernel &b, kernel::FlashAttentionOp op) {
  return Attention(b, op).emit();
}
