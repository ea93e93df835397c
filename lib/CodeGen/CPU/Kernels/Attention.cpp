#include "Attention.h"

#include "Factors.h"
#include "MatrixProduct.h"

#include "CodeGen/Common/Math/Lanes.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include <numeric>

using namespace mlir;
using namespace nn;
using namespace nn::cpu;

Head::Head(Kernel &kernel, FlashAttentionOp op, const Index &number,
           const Index &part)
    : b(kernel.b), op(op), type(VectorType::get(b.isa.lanes, b.getF32Type())),
      keyCount(op.getSizes()[2]), keySize(op.getSizes()[3].getStatic()),
      valueSize(op.getSizes()[4].getStatic()), kernel(kernel),
      ownNumber(number), part(part) {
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
  results = locate(b.address(kernel.output, b.getF32Type(),
                             part * dimsOf(op).dropFront().product()),
                   op.getResultView());
  if (op.getCached()) {
    cachedKeys =
        locate(kernel.pointers.at(op.getCache()[0]), op.getKeyView()).base;
    cachedValues =
        locate(kernel.pointers.at(op.getCache()[1]), op.getValueView()).base;
  }
  if (op.getMask())
    mask = locate(kernel.pointers.at(op.getMask()), *op.getMaskView());
}

Head Head::getNeighbour(const Index &distance) const {
  Head other(kernel, op, ownNumber + distance, part);
  if (isCached)
    other.choosePart(isCached);
  return other;
}

void Head::choosePart(Value isInCache) {
  isCached = isInCache;
  for (auto [cache, own] :
       {std::pair(cachedKeys, &keys), std::pair(cachedValues, &values)})
    own->base =
        b.op<arith::SelectOp>(isCached, cache,
                              b.address(own->base, b.getF32Type(),
                                        -*op.getCached() * own->rowStride));
}

void Head::forEachBlock(const Index &first, const Index &last,
                        int64_t blockSize,
                        function_ref<void(const Index &, const Index &)> body) {
  Index begin = 0, end = keyCount;
  if (std::optional<Dims> window = op.getWindow()) {
    begin = b.max(first + window->front(), 0);
    end = b.max(b.min(last + window->back() + 1, keyCount), begin);
  }
  if (op.getIsSplit()) {
    Dim share =
        ceilDiv(ceilDiv(keyCount, dimsOf(op)[0]), b.isa.lanes) * b.isa.lanes;
    begin = b.max(begin, part * share);
    end = b.max(b.min(end, (part + 1) * share), begin);
  }
  auto countBlocks = [&](const Index &from, const Index &to) {
    return b.divide(to - from + (blockSize - 1), blockSize);
  };
  if (!cachedKeys)
    return b.loop(0, countBlocks(begin, end), [&](const Index &block) {
      Index key = begin + block * blockSize;
      body(key, b.min(end - key, blockSize));
    });

  // One loop takes both parts, so that there is one copy of the body.
  Dim cached = *op.getCached();
  Index seam = b.min(b.max(cached, begin), end),
        earlier = countBlocks(begin, seam);
  Matrix ownKeys = keys, ownValues = values;
  b.loop(0, earlier + countBlocks(seam, end), [&](const Index &block) {
    choosePart(b.isLess(block, earlier));
    auto pick = [&](const Index &then, const Index &otherwise) -> Index {
      return b.op<arith::SelectOp>(isCached, b.materialize(then),
                                   b.materialize(otherwise));
    };
    Index key = pick(begin, seam - earlier * blockSize) + block * blockSize;
    body(key, b.min(pick(seam, end) - key, blockSize));
  });
  keys = ownKeys;
  values = ownValues;
  isCached = nullptr;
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

Value Head::weigh(Value scores, Value most, bool isRounded) {
  MathBuilder math(b);
  return exponentialUpToZero(Lanes(math, scores) - most, isRounded);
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

void Head::storeScale(const Index &query, Value score, Value weights) {
  Address end = results.at(query, valueSize);
  b.store(b.resize(score, 1), end.base, end.offset);
  b.store(b.resize(weights, 1), end.base, end.offset + 1);
}

/// How many neighbouring heads read the same keys and values, up to a few.
static int64_t findGroup(FlashAttentionOp op) {
  auto countSharers = [](const Dims &view) {
    return view.size() > 2 && view.back() == 0
               ? std::max<int64_t>(view.end()[-2].getStatic(), 1)
               : 1;
  };
  int64_t sharers = std::gcd(countSharers(op.getKeyView()),
                             countSharers(op.getValueView())),
          group = std::min<int64_t>(sharers, 8);
  while (sharers % group != 0)
    --group;
  return group;
}

/// How many neighbouring heads a work item takes for a lone query.
static int64_t findTeam(FlashAttentionOp op, int64_t group) {
  constexpr int64_t maxHeads = 64;
  Dims view = op.getKeyView();
  int64_t heads = 1;
  for (; op.getIsSplit() && view.size() > 2 && view.end()[-2].getStatic() > 0;
       view = view.dropBack(2))
    heads *= view.end()[-2].getStatic();
  int64_t groups = std::clamp<int64_t>(heads / group, 1, maxHeads / group);
  while (groups > 1 && heads / group % groups != 0)
    --groups;
  return groups * group;
}

/// Where a head's keys and values exceed L2, several blocks of queries share
/// the reading of them. With a window, they would not need the same keys.
static int64_t countQueryBlocks(FlashAttentionOp op, int64_t width) {
  constexpr int64_t cachedBytes = 256 * 1024, enoughItems = 64,
                    maxQueries = 128;
  Dims sizes = op.getSizes();
  if (op.getWindow() || !sizes[1].isStatic() ||
      estimateSize(sizes[2] * (sizes[3] + sizes[4])) <=
          cachedBytes / int64_t{sizeof(float)})
    return 1;
  int64_t items = estimateSize(sizes[0] * floorDiv(sizes[1], width));
  return std::max<int64_t>(std::min(items / enoughItems, maxQueries / width),
                           1);
}

/// Many queries must share the copying of keys and values for a matrix unit.
/// With a window, each also takes the keys that only the others see.
static int64_t countMatrixBlocks(FlashAttentionOp op) {
  return (op.getWindow() ? 128 : 256) / kTileSide;
}

Work nn::cpu::emitAttention(Kernel &kernel, FlashAttentionOp op) {
  Emitter &b = kernel.b;
  Dims sizes = op.getSizes();
  bool hasMatrices =
      b.isa.chooseMultiplier(getFactors(op)).form == Multiplier::Form::Matrices;
  int64_t lanes = b.isa.lanes,
          width = hasMatrices ? kTileSide
                              : llvm::divideCeil(b.isa.registers, 8) * lanes,
          blockSize = width * (hasMatrices ? countMatrixBlocks(op)
                                           : countQueryBlocks(op, width));
  // So few would leave most lanes empty.
  int64_t few = std::max<int64_t>(lanes / 4, 2), group = findGroup(op),
          team = findTeam(op, group);
  Dim parts = op.getIsSplit() ? dimsOf(op)[0] : 1;
  Dim items = kernel.forEachItem(
      {parts, sizes[0], ceilDiv(sizes[1], blockSize)},
      [&](const Position &item) {
        Head head(kernel, op, item[1], item[0]);
        auto attend = [&](const Index &first, const Index &count,
                          int64_t atMost) {
          if (atMost > few)
            return attendTogether(
                kernel, head, first, count,
                llvm::divideCeil(std::min(atMost, width), lanes),
                llvm::divideCeil(atMost, width));
          // The first item of a team does the work of all.
          b.when(b.isLess(item[1] - b.divide(item[1], team) * team, 1), [&] {
            b.loop(first, first + count, [&](const Index &query) {
              attendAlone(kernel, head, team, group, query);
            });
          });
        };
        if (sizes[1].isStatic())
          return b.withPiece(item[2], sizes[1], blockSize,
                             [&](const Index &first, int64_t count) {
                               attend(first, count, count);
                             });
        Index first = item[2] * blockSize,
              count = b.min(Index(sizes[1]) - first, blockSize);
        b.when(
            b.isLess(few, count),
            [&] {
              if (blockSize > width)
                return attend(first, count, blockSize);
              b.when(
                  b.isLess(width / 2, count),
                  [&] { attend(first, count, width); },
                  [&] { attend(first, count, width / 2); });
            },
            [&] { attend(first, count, few); });
      });
  Dim products = sizes.takeFront(3).product() * (sizes[3] + sizes[4]);
  return {items, 0.5 * estimateSize(products) / lanes, "attention",
          2 * products};
}
