#include "UnpackedWeights.h"

#include "CodeGen/Kernel/Window.h"

using namespace mlir;
using namespace nn;
using namespace nn::cpu;

UnpackedWeights::UnpackedWeights(Kernel &kernel, TileProduct &packed,
                                 int64_t step, int64_t blocks, int64_t steps,
                                 int64_t vectors)
    : product(kernel.b, packed.multiplier, packed.multiplier.weight,
              packed.multiplier.depth),
      kernel(kernel), b(kernel.b), packed(packed), step(step), steps(steps),
      vectorSize(b.isa.lanes * packed.multiplier.depth),
      blockSize(llvm::divideCeil(steps * step, packed.multiplier.depth) *
                vectors * vectorSize),
      memory(kernel.allocate(
          blocks * blockSize *
          getElementBytes(getMemoryType(b, packed.multiplier.weight)))),
      tags(kernel.makeTags(blocks)) {}

void UnpackedWeights::moveTo(const Index &own, const Index &number,
                             ArrayRef<Address> vectors) {
  slot = own;
  kernel.refill(b.address(tags, b.getI64Type(), slot), number, [&] {
    int64_t depth = packed.multiplier.depth, stride = kPanelWidth * step;
    b.forEachPiece(
        steps, llvm::divideCeil(depth, step),
        [&](const Index &k, int64_t count) {
          Index offset =
              slot * blockSize + k * (step * std::ssize(vectors) * b.isa.lanes);
          for (int64_t pass = 0; pass < packed.passes; ++pass) {
            for (const Address &vector : vectors) {
              Address own = vector + k * stride;
              Value weights =
                  packed.makesSquares()
                      ? b.reinterpret(
                            b.join({packed.loadSquare(own, stride, count, 0),
                                    packed.loadSquare(own, stride, count, 1)}),
                            getMemoryType(b, packed.multiplier.weight))
                      : packed.loadWeights(own, pass);
              b.store(weights, memory,
                      std::exchange(offset, offset + vectorSize));
            }
          }
        });
  });
}

void UnpackedWeights::locate(TileProduct::Operands &operands,
                             const Index &firstStep) {
  operands.weightStride = std::ssize(operands.vectors) * vectorSize;
  for (auto [i, vector] : llvm::enumerate(operands.vectors))
    vector = {memory, slot * blockSize +
                          firstStep * (operands.weightStride * packed.passes) +
                          i * vectorSize};
}
