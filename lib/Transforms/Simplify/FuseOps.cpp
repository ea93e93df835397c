#include "Patterns.h"

#include "mlir/Transforms/GreedyPatternRewriteDriver.h"
#include "nn/Dialect/Utils/Constants.h"
#include "nn/Transforms/Passes.h"

namespace nn {
#define GEN_PASS_DEF_FUSEOPS
#include "nn/Transforms/Passes.h.inc"
} // namespace nn

using namespace mlir;
using namespace nn;

std::optional<float> nn::getScalar(Value tensor) {
  ElementsAttr data = getConstantElements(tensor);
  if (!data || data.getNumElements() != 1 || !elementTypeOf(tensor).isF32())
    return std::nullopt;
  return ConstantBytes(data).at<float>(0);
}

namespace {
struct FuseOps : nn::impl::FuseOpsBase<FuseOps> {
  void runOnOperation() override {
    // Composites come first, since folding would take their constants away.
    apply(addCompositePatterns);
    hoistElementwiseOps(getOperation());
    apply(addAffinePatterns);
    apply(addProductPatterns);
    hoistProducts(getOperation());
  }

  void apply(void (*addPatterns)(RewritePatternSet &)) {
    RewritePatternSet patterns(&getContext());
    addPatterns(patterns);
    // Stopping short of a fixed point only leaves some ops as they are.
    (void)applyPatternsGreedily(getOperation(), std::move(patterns),
                                GreedyRewriteConfig().setUseTopDownTraversal());
  }
};
} // namespace
