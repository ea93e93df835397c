// A pass plug-in for nn-opt, which turns x / sqrt(y) into x * rsqrt(y).

#include "mlir/Pass/Pass.h"
#include "mlir/Tools/Plugins/PassPlugin.h"
#include "nn/Dialect/Utils/GraphBuilder.h"

using namespace mlir;

static WalkResult rewrite(nn::DivOp division) {
  auto root = division.getRhs().getDefiningOp<nn::SqrtOp>();
  if (!root || !nn::elementTypeOf(root).isFloat())
    return WalkResult::advance();
  nn::GraphBuilder b(division);
  Value product = b.makeAs<nn::MulOp>(
      nn::elementTypeOf(division), division.getLhs(),
      b.make<nn::RsqrtOp>(root.getInput()), division.getActivation());
  if (!product)
    return WalkResult::interrupt();
  division.replaceAllUsesWith(product);
  division.erase();
  return WalkResult::advance();
}

namespace {
struct UseRsqrt : PassWrapper<UseRsqrt, OperationPass<>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(UseRsqrt)

  StringRef getArgument() const override { return "use-rsqrt"; }

  void runOnOperation() override {
    if (getOperation()->walk(rewrite).wasInterrupted())
      signalPassFailure();
  }
};
} // namespace

extern "C" PassPluginLibraryInfo mlirGetPassPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "use-rsqrt", "1",
          [] { PassRegistration<UseRsqrt>(); }};
}
