#include "LoopSizes.h"

#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"
#include "nn/CodeGen/Passes.h"
#include "nn/Dialect/IR/Tensors.h"

namespace nn {
#define GEN_PASS_DEF_FUSEELEMENTWISE
#include "nn/CodeGen/Passes.h.inc"
} // namespace nn

using namespace mlir;
using namespace nn;

/// An epilogue is emitted for each register of a tile, and fusion copies
/// bodies, so long chains are cut.
constexpr size_t kMaxBodyOps = 64;

/// Whether fusing would take bytes away from the product that should store
/// them, and leave it to store its sums for a reduction.
static bool widensStoredResult(linalg::GenericOp producer) {
  if (!elementTypeOf(producer.getResult(0)).isInteger(8) ||
      llvm::none_of(producer.getInputs(), [](Value input) {
        return getElementTypeOrSelf(input).isInteger(32);
      }))
    return false;
  linalg::GenericOp last = producer;
  for (size_t i = 0; i < kMaxBodyOps && last && last->hasOneUse() &&
                     last.getNumReductionLoops() == 0;
       ++i)
    last = dyn_cast<linalg::GenericOp>(*last->user_begin());
  return last && last.getNumReductionLoops() > 0;
}

static bool shouldFuse(OpOperand *operand) {
  auto producer = operand->get().getDefiningOp<linalg::GenericOp>();
  auto consumer = dyn_cast<linalg::GenericOp>(operand->getOwner());
  if (!producer || !consumer || producer->getBlock() != consumer->getBlock() ||
      !producer->hasOneUse() || widensStoredResult(producer))
    return false;
  size_t producerOps = producer.getBody()->getOperations().size();
  bool onlyMoves = producerOps == 1;
  bool isRepeated =
      getLoopSizes(consumer).product() != dimsOf(operand->get()).product();
  return (onlyMoves || !isRepeated) &&
         producerOps + consumer.getBody()->getOperations().size() <=
             kMaxBodyOps;
}

/// How many tensors the op would read once its producer is fused into it.
static size_t countTensorsAfterFusing(OpOperand *operand) {
  llvm::SmallDenseSet<Value> tensors;
  for (Operation *op : {operand->get().getDefiningOp(), operand->getOwner()}) {
    auto generic = cast<linalg::GenericOp>(op);
    tensors.insert_range(generic.getInputs());
    for (Operation &member : *generic.getBody())
      for (Value source : member.getOperands())
        if (isa<TensorType>(source.getType()))
          tensors.insert(source);
  }
  return tensors.size() - 1;
}

namespace {
struct FuseElementwise : nn::impl::FuseElementwiseBase<FuseElementwise> {
  using Base::Base;

  void runOnOperation() override {
    RewritePatternSet patterns(&getContext());
    linalg::populateElementwiseOpsFusionPatterns(
        patterns, [&](OpOperand *operand) {
          return shouldFuse(operand) &&
                 (maxTensors == 0 ||
                  countTensorsAfterFusing(operand) <= maxTensors);
        });
    // Stopping short of a fixed point only leaves some ops unfused.
    (void)applyPatternsGreedily(getOperation(), std::move(patterns),
                                GreedyRewriteConfig().setUseTopDownTraversal());
  }
};
} // namespace
