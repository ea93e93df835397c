#include "Ports.h"

#include "nn/Dialect/Shape/Symbols.h"
#include "nn/Transforms/Passes.h"

namespace nn {
#define GEN_PASS_DEF_INFERSHAPES
#include "nn/Transforms/Passes.h.inc"
} // namespace nn

using namespace mlir;
using namespace nn;

static LogicalResult refine(GraphOp op) {
  // Its operands may have been refined into a contradiction.
  if (failed(nn::detail::verifyGraphOp(op)))
    return failure();
  Value result = op->getResult(0);
  SizeRules rules;
  Dims shape = *op.inferShape(rules);
  for (auto [size, declared] : llvm::zip(shape, dimsOf(result)))
    if (!size.isStatic() && declared.isKnown())
      size = declared;
  result.setType(getTensorType(shape, elementTypeOf(result)));
  return success();
}

static void nameUnknownSizes(ValueRange values) {
  for (Value value : values)
    if (isGraphTensor(value.getType()))
      value.setType(
          getTensorType(nameUnknownDims(value.getContext(), dimsOf(value)),
                        elementTypeOf(value)));
}

static LogicalResult refine(Block &block) {
  nameUnknownSizes(block.getArguments());
  for (Operation &op : block) {
    if (auto graphOp = dyn_cast<GraphOp>(op);
        graphOp && failed(refine(graphOp)))
      return failure();
    if (!isa<ControlFlowOp>(op))
      continue;
    for (Region &region : op.getRegions())
      if (failed(refine(region.front())))
        return failure();
    nameUnknownSizes(op.getResults());
  }
  return success();
}

namespace {
struct InferShapes : nn::impl::InferShapesBase<InferShapes> {
  void runOnOperation() override {
    restartSymbols(getOperation());
    for (auto function : getOperation().getOps<func::FuncOp>()) {
      if (!function.getBody().hasOneBlock())
        continue;
      if (failed(refine(function.front())))
        return signalPassFailure();
      updateType(function);
    }
  }
};
} // namespace
