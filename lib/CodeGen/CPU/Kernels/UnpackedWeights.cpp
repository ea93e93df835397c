#include "UnpackedWeights.h"

#include "CodeGen/Kernel/Window.h"

using namespace mlir;
using namespace nn;
using namespace nn::cpu;

UnpackedWeights::UnpackedWeights(Kernel &kernel, TileProduct &packed,
                                 int64_t step, int64_t blocks, int64_t steps,
                                 int64_t vectors)
    : product(kernel.b, packed.multiplier,
              packed.multiplier.movesSigns ? Operand::U8
                                           : packed.multiplier.weight,
              packed.multiplier.depth),
      kernel(kernel), b(kernel.b), packed(packed),
      element(getMemoryType(b, packed.multiplier.weight)), step(step),
      steps(steps), vectorSize(b.isa.lanes * packed.multiplier.depth *
                               (1 + packed.multiplier.movesSigns)),
      blockSize(llvm::divideCeil(steps * step, packed.multiplier.depth) *
                vectors * vectorSize),
      excessSize(vectors * b.isa.lanes),
      memory(kernel.allocate(blocks * blockSize * getElementBytes(element))),
      tags(kernel.makeTags(blocks)) {
  if (packed.multiplier.movesSigns)
    excess = kernel.allocate(blocks * excessSize * sizeof(int32_t));
}

void UnpackedWeights::moveTo(const Index &own, const Index &number,
                             ArrayRef<Address> vectors) {
  slot = own;
  kernel.refill(b.address(tags, b.getI64Type(), slot), number, [&] {
    if (excess)
      splitSigns(vectors);
    else
      convert(vectors);
  });
}

void UnpackedWeights::convert(ArrayRef<Address> vectors) {
  int64_t stride = kPanelWidth * step;
  b.forEachPiece(
      steps, llvm::divideCeil(packed.multiplier.depth, step),
      [&](const Index &k, int64_t count) {
        Index offset =
            slot * blockSize + k * (step * std::ssize(vectors) * b.isa.lanes);
        for (int64_t pass = 0; pass < packed.passes; ++pass) {
          for (const Address &vector : vectors) {
            Address first = vector + k * stride;
            auto loadHalf = [&](int64_t half) {
              return b.reinterpret(
                  packed.loadSquare(first, stride, count, half), element);
            };
            Value weights = packed.makesSquares()
                                ? b.join({loadHalf(0), loadHalf(1)})
                                : packed.loadWeights(first, pass);
            b.store(weights, memory,
                    std::exchange(offset, offset + vectorSize));
          }
        }
      });
}

// The excess is what inputs of zero would sum to.
void UnpackedWeights::splitSigns(ArrayRef<Address> vectors) {
  Sums totals = b.loop(
      0, steps, Sums(vectors.size(), b.zero(packed.sumType)),
      [&](const Index &k, Sums sums) {
        for (auto [i, vector] : llvm::enumerate(vectors)) {
          auto [magnitudes, flips] = packed.splitSigns(
              packed.loadWeights(vector + k * (kPanelWidth * step), 0));
          Index offset =
              slot * blockSize + (k * std::ssize(vectors) + i) * vectorSize;
          b.store(magnitudes, memory, offset);
          b.store(flips, memory, offset + vectorSize / 2);
          packed.multiplyAdd(sums[i], magnitudes, flips, /*isCrowded=*/false);
        }
        return sums;
      });
  for (auto [i, total] : llvm::enumerate(totals))
    b.store(total, excess, slot * excessSize + i * b.isa.lanes);
}

Value UnpackedWeights::getExcess(int64_t vector) {
  return b.load(packed.sumType, excess,
                slot * excessSize + vector * b.isa.lanes);
}

void UnpackedWeights::locate(TileProduct::Operands &operands,
                             const Index &firstStep) {
  operands.weightStride = std::ssize(operands.vectors) * vectorSize;
  for (auto [i, vector] : llvm::enumerate(operands.vectors))
    vector = {memory, slot * blockSize +
                          firstStep * (operands.weightStride * packed.passes) +
                          i * vectorSize};
}
