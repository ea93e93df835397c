// Without VNNI, x86 multiplies bytes into 16-bit sums of pairs, and half of its
// multiplies only widen those. Where the weights prove that several steps fit
// in 16 bits together, one widening serves them all. Integers add in any order,
// so the steps of such a chain need not be neighbours.

#include "Window.h"

#include "mlir/IR/Threading.h"
#include "nn/CodeGen/Kernel/Ops.h"
#include "nn/CodeGen/Passes.h"
#include "nn/Dialect/Shape/Estimate.h"
#include "nn/Dialect/Utils/Constants.h"
#include "nn/Dialect/Utils/GraphBuilder.h"

namespace nn {
#define GEN_PASS_DEF_CHAINSTEPS
#include "nn/CodeGen/Passes.h.inc"
} // namespace nn

using namespace mlir;
using namespace nn;
using namespace nn::kernel;

/// The most that a sum's weights of one sign may add up to.
constexpr int kMaxGain = INT16_MAX / UINT8_MAX;
/// A chain lies within this many steps, so that the search takes linear time
/// and the kernel still reads the weights nearly in order.
constexpr size_t kMaxSpan = 48;
constexpr int64_t kStepBytes = 4 * kPanelWidth;

// The time of a step, as measured on a Zen 3.
/// In a chain of one, two, three or four.
constexpr std::array kChainedTimes{3.5, 2.95, 2.65, 2.55};
/// Outside any chain, one weight of each pair is multiplied at a time.
constexpr double kUnchainedTime = 7.1;
/// What a product takes without an order, less what it costs to follow one.
constexpr double kPlainTime = 3.7, kSmallPairsTime = 3.3;

namespace {
/// For each 16-bit sum, the magnitudes of its positive weights, and of its
/// negative ones.
struct Gains {
  static Gains of(ArrayRef<char> step) {
    Gains gains{};
    for (int64_t i = 0; i < kStepBytes; ++i) {
      auto weight = static_cast<int8_t>(step[i]);
      gains.bySum[i / 2 * 2 + (weight < 0)] += std::abs(weight);
    }
    return gains;
  }
  Gains operator+(Gains other) const {
    for (auto [sum, own] : llvm::zip(other.bySum, bySum))
      sum += own;
    return other;
  }
  bool fits() const { return std::ranges::max(bySum) <= kMaxGain; }

  std::array<int16_t, kStepBytes> bySum;
};

struct Chains {
  int64_t length = 0;
  Value order;
};
} // namespace

/// A panel's row of the order, by first fit.
static SmallVector<uint16_t> orderSteps(ArrayRef<char> panel, size_t length) {
  std::vector<Gains> steps;
  for (; !panel.empty(); panel = panel.drop_front(kStepBytes))
    steps.push_back(Gains::of(panel));
  SmallVector<uint16_t> row{0}, others;
  SmallVector<bool> isTaken(steps.size());
  for (size_t first = 0; first < steps.size(); ++first) {
    if (isTaken[first])
      continue;
    SmallVector<uint16_t> chain;
    Gains total{};
    size_t end =
        steps[first].fits() ? std::min(first + kMaxSpan, steps.size()) : first;
    for (size_t k = first; k < end && chain.size() < length; ++k) {
      if (isTaken[k] || !(total + steps[k]).fits())
        continue;
      total = total + steps[k];
      chain.push_back(k);
    }
    if (chain.size() < length) {
      others.push_back(first);
      continue;
    }
    for (uint16_t k : chain)
      isTaken[k] = true;
    row.append(chain);
    ++row[0];
  }
  row.append(others);
  return row;
}

/// The length is 0 if chains would gain nothing.
static Chains findChains(ConvOp op) {
  ArrayRef<int64_t> packed = shapeOf(op.getWeights());
  int64_t panels = packed[1] * packed[2], steps = op.countWholeSteps();
  ConstantBytes data(getConstantElements(op.getWeights()));
  auto orderPanel = [&](int64_t panel, int64_t length) {
    return orderSteps(
        data.bytes().slice(panel * packed[5] * kStepBytes, steps * kStepBytes),
        length);
  };

  Chains best;
  double least = op.getSmallPairs() ? kSmallPairsTime : kPlainTime;
  int64_t samples = std::min<int64_t>(panels, 4);
  for (int64_t length = 1; length <= std::ssize(kChainedTimes); ++length) {
    double share = 0;
    for (int64_t i = 0; i < samples; ++i)
      share += double(orderPanel(i * panels / samples, length)[0] * length) /
               double(samples * steps);
    double time = std::lerp(kUnchainedTime, kChainedTimes[length - 1], share);
    if (time < least)
      std::tie(best.length, least) = std::pair(length, time);
  }
  if (best.length == 0)
    return best;

  GraphBuilder b(op);
  auto type = getTensorType({packed[1], packed[2], 1 + steps},
                            b.getIntegerType(16, /*isSigned=*/false));
  best.order =
      b.constant(type, makeElements(type, [&](MutableArrayRef<char> bytes) {
                   parallelFor(op.getContext(), 0, panels, [&](size_t panel) {
                     SmallVector<uint16_t> row = orderPanel(panel, best.length);
                     std::memcpy(&bytes[panel * row.size_in_bytes()],
                                 row.data(), row.size_in_bytes());
                   });
                 }));
  return best;
}

static bool mayChain(ConvOp op) {
  // Fewer pixels wait for the weights, not for the multiplies.
  constexpr int64_t minPixels = 4;
  return op.getIsUnsigned() && !op.getChain() && !op.getWinograd() &&
         getConstantElements(op.getWeights()) && shapeOf(op).back() > 0 &&
         op.countWholeSteps() > 0 && op.countWholeSteps() <= UINT16_MAX &&
         estimateSize(dimsOf(op).dropBack().product()) >= minPixels;
}

namespace {
struct ChainSteps : nn::impl::ChainStepsBase<ChainSteps> {
  void runOnOperation() override {
    // The steps of a recurrent layer all use one matrix.
    DenseMap<std::tuple<Value, int64_t, Block *>, Chains> known;
    getOperation().walk([&](ConvOp op) {
      if (!mayChain(op))
        return;
      auto [entry, isNew] = known.try_emplace(
          {op.getWeights(), op.countWholeSteps(), op->getBlock()});
      Chains &chains = entry->second;
      if (isNew)
        chains = findChains(op);
      if (chains.length == 0)
        return;
      GraphBuilder b(op);
      Value bias = op.getBias();
      if (!bias)
        bias = b.integers(b.getI32Type(), shapeOf(op).back(),
                          Shape(shapeOf(op).back(), 0));
      op.getExtrasMutable().assign({bias, chains.order});
      op.setChain(chains.length);
    });
  }
};
} // namespace
