#include "Dependencies.h"

#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;
using namespace nn;

Dependencies::Dependencies(Block &graph, const Dependencies *outer)
    : outer(outer) {
  auto addShapes = [&](ValueRange tensors) {
    for (Value tensor : tensors)
      for (const Atom *symbol : getBareSymbols(tensor.getType()))
        if (!outer || !outer->isKnownBefore(symbol, graph.getParentOp()))
          sources.try_emplace(symbol, tensor);
  };
  addShapes(graph.getArguments());
  for (Operation &op : graph) {
    if (auto size = dyn_cast<SizeOp>(op)) {
      sources[size.getSymbol().getSymbol()] = size.getInput();
      sizeOps[size.getSymbol().getSymbol()] = size;
    } else if (isa<ControlFlowOp>(op)) {
      addShapes(op.getResults());
    }
  }
}

bool Dependencies::isKnownBefore(const Atom *symbol, Operation *op) const {
  Value source = getSource(symbol);
  return source &&
         !(source.getDefiningOp() && source.getDefiningOp()->isAncestor(op));
}

SetVector<Value> Dependencies::getReads(Operation *op) {
  SetVector<Value> reads(llvm::from_range, op->getOperands());
  getUsedValuesDefinedAbove(op->getRegions(), reads);
  return reads;
}
