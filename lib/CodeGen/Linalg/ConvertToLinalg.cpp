#include "Lowering.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "nn/CodeGen/Passes.h"

namespace nn {
#define GEN_PASS_DEF_CONVERTTOLINALG
#include "nn/CodeGen/Passes.h.inc"
} // namespace nn

using namespace mlir;
using namespace nn;

static void lowerOp(Operation *op) {
  LinalgBuilder builder(op);
  for (auto lowerFamily : {lowerElementwise, lowerIndexing, lowerMovement,
                           lowerReduction, lowerSelection}) {
    if (Value result = lowerFamily(builder, op)) {
      op->getResult(0).replaceAllUsesWith(result);
      op->erase();
      return;
    }
  }
}

static void useStorageTypes(RegionOp region) {
  auto retype = [](ValueRange tensors) {
    for (Value tensor : tensors)
      if (isa<RankedTensorType>(tensor.getType()))
        tensor.setType(
            typeOf(tensor).clone(getStorageType(elementTypeOf(tensor))));
  };
  Block &body = region.front();
  region.walk([&](Block *block) {
    retype(block->getArguments());
    for (Operation &op : *block)
      retype(op.getResults());
  });
  region.setFunctionType(
      FunctionType::get(region.getContext(), body.getArgumentTypes(),
                        body.getTerminator()->getOperandTypes()));
}

namespace {
struct ConvertToLinalg : nn::impl::ConvertToLinalgBase<ConvertToLinalg> {
  void runOnOperation() override {
    for (RegionOp region : getOperation().getOps<RegionOp>()) {
      // Last to first, so that each op still sees its operands' own types.
      SmallVector<GraphOp> ops;
      region.walk([&](GraphOp op) { ops.push_back(op); });
      for (GraphOp op : llvm::reverse(ops))
        lowerOp(op);
      useStorageTypes(region);
    }
  }
};
} // namespace
