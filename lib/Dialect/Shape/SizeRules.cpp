#include "nn/Dialect/Shape/SizeRules.h"

#include "nn/Dialect/IR/Tensors.h"

using namespace nn;

bool SizeRules::atMost(Dim a, Dim b) {
  if (isAlwaysAtMost(a, b))
    return true;
  if (isAlwaysAtMost(b + 1, a))
    return false;
  if (a.isKnown() && b.isKnown())
    pending.push_back(b - a);
  return true;
}

bool SizeRules::equal(Dim a, Dim b) { return atMost(a, b) && atMost(b, a); }

bool SizeRules::equal(const Dims &a, const Dims &b) {
  return llvm::equal(a, b, [&](Dim x, Dim y) { return equal(x, y); });
}

bool SizeRules::broadcastsTo(Dim from, Dim to) {
  if (from == 1 || from == to)
    return true;
  return from.isStatic() ? equal(from, to) : equal((from - 1) * (from - to), 0);
}

std::optional<Dims> SizeRules::broadcast(const Dims &a, const Dims &b) {
  size_t rank = std::max(a.size(), b.size());
  Dims left = Dims(rank - a.size(), 1).join(a);
  Dims right = Dims(rank - b.size(), 1).join(b), result;
  for (auto [x, y] : llvm::zip(left, right)) {
    result.push_back(broadcastDim(x, y));
    if (!broadcastsTo(x, result.back()) || !broadcastsTo(y, result.back()))
      return std::nullopt;
  }
  return result;
}

std::optional<Dims> nn::broadcastShapes(const Dims &a, const Dims &b) {
  return SizeRules().broadcast(a, b);
}
