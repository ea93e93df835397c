#include "Module.h"

#include "mlir/Dialect/Quant/IR/Quant.h"
#include "mlir/IR/Iterators.h"
#include "nn/Dialect/IR/Ops.h"

using namespace mlir;

namespace nn {

OwningOpRef<ModuleOp>
buildModule(MLIRContext *context,
            function_ref<LogicalResult(func::FuncOp)> buildBody) {
  context->loadDialect<NNDialect, func::FuncDialect, quant::QuantDialect>();
  Location location = UnknownLoc::get(context);
  OwningOpRef<ModuleOp> module = ModuleOp::create(location);
  OpBuilder b = OpBuilder::atBlockEnd(module->getBody());
  auto function = func::FuncOp::create(b, location, kModelFunction,
                                       b.getFunctionType({}, {}));
  function.addEntryBlock();
  if (failed(buildBody(function)))
    return nullptr;
  // Such as the constants that became attributes.
  function->walk<WalkOrder::PostOrder, ReverseIterator>([](Operation *op) {
    if (isOpTriviallyDead(op))
      op->erase();
  });
  return module;
}

LogicalResult checkNodeCount(int64_t count, Location location) {
  constexpr int64_t maxNodes = 1 << 18;
  if (count <= maxNodes)
    return success();
  return emitError(location) << "the model has " << count
                             << " nodes, past the limit of " << maxNodes;
}

} // namespace nn
