#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "nn/Dialect/Ops.h"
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
  Shape shape = *op.inferShape();
  for (auto [size, declared] : llvm::zip(shape, shapeOf(result)))
    if (ShapedType::isDynamic(size))
      size = declared;
  result.setType(typeOf(result).clone(shape));
  return success();
}

namespace {
struct InferShapes : nn::impl::InferShapesBase<InferShapes> {
  void runOnOperation() override {
    for (auto function : getOperation().getOps<func::FuncOp>()) {
      if (!function.getBody().hasOneBlock())
        continue;
      for (GraphOp op : function.getOps<GraphOp>())
        if (failed(refine(op)))
          return signalPassFailure();
      function.setFunctionType(
          FunctionType::get(&getContext(), function.getArgumentTypes(),
                            function.front().back().getOperandTypes()));
    }
  }
};
} // namespace
