#include "Lowering.h"

#include "CodeGen/Common/Regions.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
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

#include "nn/CodeGen/Common/Interfaces.cpp.inc"

void nn::registerLinalgLowerings(DialectRegistry &registry) {
  registry.addExtension(+[](MLIRContext *context, NNDialect *) {
    attachElementwiseLowerings(*context);
    attachIndexingLowerings(*context);
    attachMovementLowerings(*context);
    attachReductionLowerings(*context);
    attachSelectionLowerings(*context);
  });
}

static LogicalResult lowerOp(Operation *op) {
  if (op->hasTrait<Contraction>())
    return success();
  auto lowering = dyn_cast<LinalgLoweringOp>(op);
  if (!lowering)
    return op->emitOpError("has no lowering to linalg; nn-expand-quantization "
                           "and nn-expand-composites must run first");
  LinalgBuilder builder(op);
  if (Value result = lowering.lowerToLinalg(builder);
      result != op->getResult(0)) {
    op->getResult(0).replaceAllUsesWith(result);
    op->erase();
  }
  return success();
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
    for (RegionOp region : getRegionsOf(getOperation())) {
      // Last to first, so that each op still sees its operands' own types.
      SmallVector<GraphOp> ops;
      region.walk([&](GraphOp op) { ops.push_back(op); });
      for (GraphOp op : llvm::reverse(ops))
        if (failed(lowerOp(op)))
          return signalPassFailure();
      useStorageTypes(region);
    }
  }
};
} // namespace
