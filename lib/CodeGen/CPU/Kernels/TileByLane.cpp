// The body of a tile's loop on Arm, whose multipliers take a lane or a square.

#include "TileProduct.h"

using namespace mlir;
using namespace nn;
using namespace nn::cpu;
using enum Operand;

/// Each pixel's operand for the instructions that share a load, from product
/// `first` of step `k` on, for each of those instructions.
SmallVector<Emitter::Values> TileProduct::loadLanes(const Operands &operands,
                                                    const Index &k,
                                                    int64_t first,
                                                    int64_t count) {
  int64_t pixels = std::ssize(operands.pixels), depth = multiplier.depth;
  bool isAcross = operands.inputStride != 1;
  count = std::min(count, isAcross || makesSquares() ? depth : lanes * depth);
  SmallVector<Emitter::Values> inputs(llvm::divideCeil(count, depth),
                                      Emitter::Values(pixels));
  Value loaded;
  for (int64_t pixel = 0; pixel < pixels; ++pixel) {
    if (!operands.pixels[pixel].base)
      continue;
    Address own = operands.pixels[pixel] +
                  (k * step + first) * (operands.inputStride * getPixelUnit());
    if (makesSquares()) {
      if (pixel % 2 == 0)
        loaded = loadInputs(own, 2 * depth);
      inputs[0][pixel] = loaded;
      continue;
    }
    if (!isAcross || pixel % lanes == 0)
      loaded = loadInputs(
          own, isAcross ? std::min(pixels - pixel, lanes) * depth : count);
    // fmlal takes a whole register, and reads half of it.
    for (auto [i, each] : llvm::enumerate(inputs))
      each[pixel] =
          b.shuffle(loaded, loaded, multiplier.input == F16 ? 2 * lanes : lanes,
                    [&, i = i](int64_t) -> int64_t {
                      return isAcross ? pixel % lanes : i;
                    });
  }
  return inputs;
}

Value TileProduct::loadSquare(const Address &first, Dim stride, int64_t count,
                              int64_t half) {
  if (step == multiplier.depth)
    return b.load(sumType.clone(b.getI32Type()),
                  b.address(first.base, getMemoryType(b, packed), first.offset),
                  half * lanes);
  Value weights = b.reinterpret(loadStep(first), b.getI32Type());
  Value second = count > 1
                     ? b.reinterpret(loadStep(first + stride), b.getI32Type())
                     : b.zero(weights.getType());
  return b.shuffle(weights, second, lanes,
                   [&](int64_t i) { return i % 2 * lanes + half * 2 + i / 2; });
}

// The inputs stay in registers, and the weights pass through two. Each is
// loaded a turn early, for cores that run in order.
void TileProduct::addByLane(const Operands &operands, const Index &k,
                            int64_t count, Sums &sums) {
  int64_t pixels = std::ssize(operands.pixels), depth = multiplier.depth;
  int64_t unit = getPixelUnit(), columns = std::ssize(operands.vectors) * unit;
  int64_t turns = llvm::divideCeil(count, depth) * columns;
  auto loadColumn = [&](int64_t turn) {
    int64_t first = turn / columns * depth;
    Address own = operands.vectors[turn % columns / unit] +
                  (k + first / step) * operands.weightStride;
    return makesSquares()
               ? loadSquare(own, operands.weightStride,
                            llvm::divideCeil(count - first, step), turn % 2)
               : loadWeights(own, first / depth % passes);
  };
  SmallVector<Emitter::Values> inputs;
  Value next;
  for (int64_t turn = 0; turn < turns; ++turn) {
    int64_t column = turn % columns, first = turn / columns * depth;
    if (inputs.empty())
      inputs = loadLanes(operands, k, first, count - first);
    Value weights = turn ? next : loadColumn(0);
    if (turn + 1 < turns)
      next = loadColumn(turn + 1);
    Value *last = nullptr;
    for (int64_t pixel = 0; pixel < pixels; pixel += unit) {
      if (!inputs[0][pixel])
        continue;
      last = &sums[column / unit * pixels + pixel + column % unit];
      // Only the last operand can be a lane.
      if (makesSquares())
        multiplyAdd(*last, inputs[0][pixel], weights, /*isCrowded=*/false);
      else
        multiplyAdd(*last, weights, inputs[0][pixel], /*isCrowded=*/false);
    }
    if (last && 2 * std::ssize(sums) > b.isa.registers)
      *last = pin(*last, {});
    if (column == columns - 1)
      inputs.erase(inputs.begin());
  }
}

/// Turns each two pixels' sums into two squares, or back. The tile has `from`
/// pixels before and `to` after.
Sums TileProduct::swapHalves(const Sums &sums, int64_t from, int64_t to) {
  Sums swapped;
  for (int64_t first = 0; first < std::ssize(sums); first += from)
    for (int64_t pixel = 0; pixel < to; ++pixel)
      swapped.push_back(b.shuffle(
          sums[first + pixel / 2 * 2],
          sums[first + std::min(pixel | 1, from - 1)], 4, [&](int64_t lane) {
            return lane / 2 * 4 + pixel % 2 * 2 + lane % 2;
          }));
  return swapped;
}
