#include "Graph.h"

#include "nn/Dialect/IR/Entries.h"
#include "nn/Dialect/IR/Schedule.h"
#include "nn/Dialect/IR/State.h"
#include "nn/Dialect/Shape/Symbols.h"

using namespace mlir;
using namespace nn;

static LogicalResult checkOp(Operation *op) {
  if (!isPlaced(*op) &&
      !isa<BlockConstantOp, ConstantOp, SizeOp, YieldOp, func::ReturnOp>(op))
    return op->emitOpError("is not an op of a model's graph");
  if (isa<CustomOp>(op) && !isa<func::FuncOp>(op->getParentOp()))
    return op->emitOpError("cannot be in a branch or loop");
  if (isa<CustomOp>(op) &&
      !llvm::all_of(llvm::concat<Value>(op->getOperands(), op->getResults()),
                    [](Value tensor) { return dimsOf(tensor).isStatic(); }))
    return op->emitOpError("needs static shapes; --input-shape can fix them");
  return success();
}

static LogicalResult checkGraph(func::FuncOp function) {
  if (function.getBody()
          .walk<WalkOrder::PreOrder>(
              [](Operation *op) -> WalkResult { return checkOp(op); })
          .wasInterrupted())
    return failure();
  for (BlockArgument input : function.getArguments())
    if (!isGraphTensor(input.getType()) || !isWithinLimits(shapeOf(input)))
      return emitError(input.getLoc())
             << "input " << input.getArgNumber() << " has type "
             << input.getType() << ", which a model cannot take";
  return success(succeeded(verifyStates(function)) &&
                 succeeded(verifySymbols(function.front())));
}

FailureOr<SmallVector<func::FuncOp>> nn::findGraphs(ModuleOp module) {
  auto entries = findEntries<func::FuncOp>(module);
  if (entries.empty() ||
      entries.size() != module.getBody()->getOperations().size() ||
      llvm::any_of(entries, [](func::FuncOp entry) {
        return !entry.getBody().hasOneBlock() || entry.getNumResults() == 0;
      }))
    return emitError(module.getLoc())
           << "a model is a module with only the function @" << kModelFunction
           << " and other entries, each of one block and with at least one "
              "output";
  if (!llvm::all_of(entries, [](func::FuncOp entry) {
        return succeeded(checkGraph(entry));
      }))
    return failure();
  return entries;
}

/// A step writes each output, and writes it once.
static void copyAliasedOutputs(Block &graph) {
  Operation *terminator = graph.getTerminator();
  OpBuilder b(terminator);
  DenseSet<Value> seen;
  for (OpOperand &output : terminator->getOpOperands()) {
    Value value = output.get();
    if (!isComputed(value) || !seen.insert(value).second)
      output.set(CopyOp::create(b, value.getLoc(), value.getType(), value));
  }
}

static bool isUnused(Operation *op, const Symbols &used) {
  if (auto size = dyn_cast<SizeOp>(op))
    return !used.contains(size.getSymbol().getSymbol());
  if (!isa<ControlFlowOp>(op))
    return isOpTriviallyDead(op);
  return op->use_empty() &&
         llvm::none_of(
             getBareSymbols(op->getResultTypes()),
             [&](const Atom *symbol) { return used.contains(symbol); }) &&
         !op->walk([](CheckOp) {
              return WalkResult::interrupt();
            }).wasInterrupted();
}

static void eraseUnusedOps(Block &block, Symbols &used) {
  for (Operation &op : llvm::make_early_inc_range(llvm::reverse(block))) {
    if (isUnused(&op, used)) {
      op.erase();
      continue;
    }
    for (Region &region : op.getRegions())
      eraseUnusedOps(region.front(), used);
    used.insert_range(getUsedSymbols(&op));
  }
}

void nn::normalizeGraph(Block &graph) {
  Symbols used;
  eraseUnusedOps(graph, used);
  copyAliasedOutputs(graph);
}
