#include "Factors.h"

#include "nn/Dialect/Shape/Estimate.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace nn;
using namespace nn::cpu;
using namespace nn::kernel;

Factors nn::cpu::getFactors(ConvOp op) {
  // Fewer pixels do not repay pairing the factors, or unpacking the weights.
  constexpr int64_t minPaired = 4, minUnpacked = 32;
  // An unpacked block must stay in L2.
  constexpr int64_t maxDepth = 8192;
  // With less, vectors are done before the sums have been through memory.
  constexpr int64_t minMatrixPixels = 8;
  // There a step of floats takes two instructions, and one of bytes takes one.
  int64_t minMatrixSteps = op.getMayRound() ? 4 : 8;
  int64_t pixels = estimateSize(dimsOf(op).dropBack().product());
  Dims packed = dimsOf(op.getWeights());
  return {.input = getOperand(elementTypeOf(op.getInput()), op.getIsUnsigned()),
          .weight = getOperand(elementTypeOf(op.getWeights())),
          .mayRound = op.getMayRound(),
          .hasSmallPairs = op.getSmallPairs() || op.getChain(),
          .fillsMatrices = op.getWindow() &&
                           packed[5].getStatic() >= minMatrixSteps &&
                           pixels >= minMatrixPixels,
          .needsLanes = pixels < minPaired,
          .reusesWeights =
              pixels >= minUnpacked && packed.isStatic() && packed[0] == 1 &&
              (packed.slice(3, 3).product() * packed[7]).getStatic() <=
                  maxDepth};
}

static bool canStackRows(DepthwiseOp op) {
  constexpr int64_t maxTaps = 7;
  return op.getIsUnsigned() && op.getTaps()[0] > 1 &&
         *llvm::max_element(op.getTaps()) <= maxTaps &&
         op.getDilations()[1] * op.getStrides()[1] <= maxTaps;
}

bool nn::cpu::stacksRows(DepthwiseOp op, const Isa &isa) {
  return canStackRows(op) && !isa.byteShuffle.empty();
}

// Where each product has a lane of its own, bytes gain nothing.
Factors nn::cpu::getFactors(DepthwiseOp op) {
  Type input = elementTypeOf(op.getInput());
  return {canStackRows(op)    ? Operand::U8
          : input.isInteger() ? Operand::I16
                              : getOperand(input),
          getOperand(elementTypeOf(op.getWeights()))};
}

Factors nn::cpu::getFactors(FlashAttentionOp op) {
  constexpr int64_t minMatrixSide = 16;
  return {.input = Operand::F32,
          .weight = op.getMayRound() ? Operand::BF16 : Operand::F32,
          .mayRound = op.getMayRound(),
          .fillsMatrices = llvm::all_of(
              op.getSizes().dropFront(),
              [](Dim size) { return estimateSize(size) >= minMatrixSide; }),
          .needsLanes = true};
}

Factors nn::cpu::getFactors(BlockProductOp op, const Isa &isa) {
  if (!op.getMayRound())
    return {Operand::F32, Operand::F32};
  return {.input = isa.takesSignedBytes() ? Operand::S8 : Operand::U8,
          .weight = Operand::S8,
          .hasSmallPairs = op.getBits() < 8,
          .needsLanes = true};
}

const Isa &nn::cpu::findLeastIsa(const Isa &isa, KernelOp op) {
  Factors factors{Operand::F32, Operand::F32};
  for (Operation &member : op.getOps())
    TypeSwitch<Operation *>(&member)
        .Case<ConvOp, DepthwiseOp, FlashAttentionOp>(
            [&](auto product) { factors = getFactors(product); })
        .Case([&](BlockProductOp product) {
          factors = getFactors(product, isa);
        });
  const Isa *least = &isa;
  while (least->base && &least->base->chooseMultiplier(factors) ==
                            &isa.chooseMultiplier(factors))
    least = least->base;
  return *least;
}
