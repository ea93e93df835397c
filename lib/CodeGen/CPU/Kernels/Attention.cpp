#include "Attention.h"

#include "CodeGen/Common/Math/Lanes.h"

#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;
using namespace nn;
using namespace nn::cpu;

Head::Head(Kernel &kernel, FlashAttentionOp op, const Index &number)
    : b(kernel.b), op(op), type(VectorType::get(b.isa.lanes, b.getF32Type())),
      keyCount(op.getSizes()[2]), keySize(op.getSizes()[3].getStatic()),
      valueSize(op.getSizes()[4].getStatic()) {
  auto locate = [&](Value base, const Dims &view) {
    Dims sizes;
    for (size_t i = 2; i < view.size(); i += 2)
      sizes.push_back(view[i]);
    Index offset = view[0];
    for (auto [i, part] : llvm::enumerate(b.delinearize(number, sizes)))
      offset = offset + part * view[2 * i + 3];
    return Matrix{b.address(base, b.getF32Type(), offset), view[1]};
  };
  queries = locate(kernel.pointers.at(op.getQuery()), op.getQueryView());
  keys = locate(kernel.pointers.at(op.getKey()), op.getKeyView());
  values = locate(kernel.pointers.at(op.getValue()), op.getValueView());
  results = locate(kernel.output, op.getResultView());
  if (op.getMask())
    mask = locate(kernel.pointers.at(op.getMask()), *op.getMaskView());
}

void Head::forEachBlock(const Index &first, const Index &last,
                        int64_t blockSize,
                        function_ref<void(const Index &, const Index &)> body) {
  Index begin = 0, end = keyCount;
  if (std::optional<Dims> window = op.getWindow()) {
    begin = b.max(first + window->front(), 0);
    end = b.max(b.min(last + window->back() + 1, keyCount), begin);
  }
  b.loop(0, b.divide(end - begin + (blockSize - 1), blockSize),
         [&](const Index &block) {
           Index key = begin + block * blockSize;
           body(key, b.min(end - key, blockSize));
         });
}

Value Head::number(const Index &index) {
  Value wide = index.perLane == 0 ? b.materialize(index)
                                  : b.materialize(index, b.isa.lanes);
  Type narrow =
      index.perLane == 0 ? Type(b.getI32Type()) : type.clone(b.getI32Type());
  return b.splat(b.op<arith::IndexCastOp>(narrow, wide), b.isa.lanes);
}

Value Head::load(const Address &address, int64_t count, int64_t lanes) {
  return b.resize(b.load(VectorType::get(count, b.getF32Type()), address.base,
                         address.offset),
                  lanes);
}

Value Head::adjust(Value scores, Value maskTerms,
                   function_ref<Value()> getDistances) {
  if (float cap = op.getCap().convertToFloat(); cap > 0)
    scores = b.op<arith::MulFOp>(
        b.op<math::TanhOp>(b.op<arith::DivFOp>(scores, fill(cap))), fill(cap));
  if (maskTerms)
    scores = b.op<arith::AddFOp>(scores, maskTerms);
  if (!op.getWindow())
    return scores;
  Value distances = getDistances();
  for (auto [end, isInside] :
       llvm::zip(*op.getWindow(), std::array{arith::CmpIPredicate::sge,
                                             arith::CmpIPredicate::sle})) {
    if (end == kMaxDimension || end == -kMaxDimension)
      continue;
    Value bound = number(clampDim(end, -kMaxDimension, kMaxDimension));
    scores =
        b.op<arith::SelectOp>(b.op<arith::CmpIOp>(isInside, distances, bound),
                              scores, fill(-INFINITY));
  }
  return scores;
}

Value Head::weigh(Value scores, Value most) {
  MathBuilder math(b);
  return exponentialUpToZero(Lanes(math, scores) - most);
}

Value Head::keepGreater(Value best, Value next) {
  return b.op<arith::SelectOp>(
      b.op<arith::CmpFOp>(arith::CmpFPredicate::OGT, next, best), next, best);
}

Value Head::normalize(Value weightedSums, Value weights) {
  Value result =
      b.op<arith::MulFOp>(weightedSums, b.op<arith::DivFOp>(fill(1), weights));
  if (op.getClearsHidden() || op.getClearsNan()) {
    auto isKept = op.getClearsNan() ? arith::CmpFPredicate::OGT
                                    : arith::CmpFPredicate::UNE;
    return b.op<arith::SelectOp>(b.op<arith::CmpFOp>(isKept, weights, fill(0)),
                                 result, fill(0));
  }
  // An empty sum is zero.
  return isAlwaysAtMost(1, keyCount)
             ? result
             : b.op<arith::SelectOp>(b.isLess(0, keyCount), result, fill(0));
}

Work nn::cpu::emitAttention(Kernel &kernel, FlashAttentionOp op) {
  Emitter &b = kernel.b;
  Dims sizes = op.getSizes();
  int64_t lanes = b.isa.lanes, vectors = b.isa.registers / 8,
          blockSize = vectors * lanes;
  // So few would leave most lanes empty.
  int64_t few = std::max<int64_t>(lanes / 4, 2);
  Dim items = kernel.forEachItem(
      {sizes[0], ceilDiv(sizes[1], blockSize)}, [&](const Position &item) {
        Head head(kernel, op, item[0]);
        auto attend = [&](const Index &first, const Index &count,
                          int64_t atMost) {
          if (atMost > few)
            return attendTogether(kernel, head, first, count,
                                  llvm::divideCeil(atMost, lanes));
          b.loop(first, first + count,
                 [&](const Index &query) { attendAlone(kernel, head, query); });
        };
        if (sizes[1].isStatic())
          return b.withPiece(item[1], sizes[1], blockSize,
                             [&](const Index &first, int64_t count) {
                               attend(first, count, count);
                             });
        Index first = item[1] * blockSize,
              count = b.min(Index(sizes[1]) - first, blockSize);
        b.when(
            b.isLess(blockSize / 2, count),
            [&] { attend(first, count, blockSize); },
            [&] {
              b.when(
                  b.isLess(few, count),
                  [&] { attend(first, count, blockSize / 2); },
                  [&] { attend(first, count, few); });
            });
      });
  Dim products = sizes.takeFront(3).product() * (sizes[3] + sizes[4]);
  return {items, 0.5 * estimateSize(products) / lanes, "attention",
          2 * products};
}
