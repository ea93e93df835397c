// Tiles whose steps come in the order that `nn-chain-steps` found.

#include "TileProduct.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace nn;
using namespace nn::cpu;

Sums TileProduct::multiplyInChains(const Operands &operands,
                                   const Address &order, int64_t steps,
                                   int64_t length, Sums sums) {
  auto read = [&](const Index &place) -> Index {
    return b.op<arith::IndexCastUIOp>(
        b.getIndexType(),
        b.load(b.getI16Type(), order.base, order.offset + place));
  };
  Index chains = read(0);
  sums = b.loop(0, chains, sums, [&](const Index &chain, Sums sums) {
    operands.onPass(chain * length);
    addChain(operands,
             llvm::map_to_vector(
                 llvm::seq(length),
                 [&](int64_t i) { return read(chain * length + i + 1); }),
             sums);
    return sums;
  });
  sums = b.loop(chains * length, steps, sums, [&](const Index &i, Sums sums) {
    addStep(operands, read(i + 1), step, sums);
    return sums;
  });
  if (int64_t rest = operands.depth.getStatic() - steps * step)
    addStep(operands, steps, rest, sums);
  return sums;
}

// A pixel at a time, so that few registers hold 16-bit sums.
void TileProduct::addChain(const Operands &operands, ArrayRef<Index> steps,
                           Sums &sums) {
  for (auto [pixel, inputs] : llvm::enumerate(operands.pixels)) {
    Emitter::Values pairs(operands.vectors.size());
    for (const Index &k : steps) {
      Value x = b.splat(
          b.op<vector::ExtractOp>(loadInputs(inputs + k * step, step), 0),
          lanes);
      for (auto [own, vector] : llvm::zip(pairs, operands.vectors))
        addPairs(own, x, loadStep(vector + k * operands.weightStride),
                 /*isCrowded=*/true);
    }
    for (auto [vector, own] : llvm::enumerate(pairs)) {
      Value &sum = sums[vector * operands.pixels.size() + pixel];
      sum = pin(b.op<arith::AddIOp>(sum, widenPairs(own)), {});
    }
  }
}
