#include "CodeGen/Common/Linalg/Lowering.h"

#include "CodeGen/Common/Regions.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/Transforms/RegionUtils.h"
#include "nn/CodeGen/Kernel/Ops.h"
#include "nn/CodeGen/Passes.h"
#include "nn/Dialect/IR/Ops.h"

namespace nn {
#define GEN_PASS_DEF_FORMKERNELS
#include "nn/CodeGen/Passes.h.inc"
} // namespace nn

using namespace mlir;
using namespace nn;
using namespace nn::kernel;

/// Whether the op's result appears in registers, tile by tile.
static bool takesEpilogue(Operation *op) {
  auto generic = dyn_cast<linalg::GenericOp>(op);
  return op->hasTrait<TakesEpilogue>() ||
         (generic && generic.getNumReductionLoops() > 0);
}

/// Whether `epilogue` is all that reads `value`, and reads it in step.
static bool isOnlyReadInStep(Value value, linalg::GenericOp epilogue) {
  return llvm::all_of(value.getUses(), [&](OpOperand &use) {
    return use.getOwner() == epilogue && epilogue.isDpsInput(&use) &&
           epilogue.getMatchingIndexingMap(&use).isIdentity();
  });
}

/// The last op that can have `op` as its epilogue.
static Operation *findRoot(Operation *op) {
  auto epilogue = dyn_cast<linalg::GenericOp>(op);
  if (!epilogue || takesEpilogue(op))
    return nullptr;
  Operation *root = nullptr;
  for (Value input : epilogue.getInputs()) {
    Operation *producer = input.getDefiningOp();
    if (producer && takesEpilogue(producer) &&
        producer->getBlock() == op->getBlock() &&
        isOnlyReadInStep(input, epilogue) &&
        (!root || root->isBeforeInBlock(producer)))
      root = producer;
  }
  return root;
}

/// Ops that need no memory, and so are copied into each kernel that uses them.
static bool isImmediate(Operation *op) {
  return isa<arith::ConstantOp, tensor::EmptyOp, tensor::SplatOp, DimOp>(op);
}

static Value cloneImmediate(OpBuilder &b, Operation *op) {
  auto operands = llvm::map_to_vector(op->getOperands(), [&](Value operand) {
    return cloneImmediate(b, operand.getDefiningOp());
  });
  return clone(b, op, op->getResultTypes(), operands)->getResult(0);
}

static bool isView(Operation *op) {
  auto slice = dyn_cast<SliceOp>(op);
  return isa<ReshapeOp>(op) || (slice && slice.getContiguousOffset());
}

static void wrapInKernel(Operation *root, Operation *last) {
  IRRewriter rewriter(last);
  Value result = last->getResult(0);
  auto kernel = KernelOp::create(rewriter, (root ? root : last)->getLoc(),
                                 result.getType(), ValueRange(), IntegerAttr(),
                                 IntegerAttr(), IntegerAttr());
  result.replaceAllUsesWith(kernel);
  Block *body = rewriter.createBlock(&kernel.getBody());
  Operation *yield = YieldOp::create(rewriter, last->getLoc(), result);
  if (root)
    root->moveBefore(yield);
  last->moveBefore(yield);

  SetVector<Value> captured;
  getUsedValuesDefinedAbove(kernel.getBody(), captured);
  rewriter.setInsertionPointToStart(body);
  IRMapping copies;
  for (Value outer : captured) {
    Operation *producer = outer.getDefiningOp();
    Value inner;
    if (producer && isImmediate(producer)) {
      inner = cloneImmediate(rewriter, producer);
    } else {
      inner = body->addArgument(outer.getType(), outer.getLoc());
      kernel.getInputsMutable().append(outer);
    }
    copies.map(outer, inner);
  }
  // Not by each value's uses, since a constant may have one in every kernel.
  kernel.getBody().walk([&](Operation *member) {
    for (OpOperand &operand : member->getOpOperands())
      if (Value inner = copies.lookupOrNull(operand.get()))
        operand.set(inner);
  });
}

static void copyOperand(OpOperand &operand) {
  Value copy = LinalgBuilder(operand.getOwner())
                   .map(typeOf(operand.get()), operand.get(),
                        [](ValueRange elements) { return elements[0]; });
  operand.set(copy);
  wrapInKernel(nullptr, copy.getDefiningOp());
}

/// Each result needs a kernel of its own that writes it to the caller's buffer.
static void copySharedResults(Block &body) {
  DenseSet<Value> claimed;
  for (OpOperand &result : body.getTerminator()->getOpOperands()) {
    Value owner = getOwner(result.get());
    if (!owner.getDefiningOp<KernelOp>() || !claimed.insert(owner).second)
      copyOperand(result);
  }
}

/// A loop's next values are written over its arguments, so none may lie in one.
static void copyMovedArguments(Block &body) {
  for (auto [argument, next] :
       llvm::zip(body.getArguments(),
                 body.getTerminator()->getOpOperands().drop_front()))
    if (next.get() != argument &&
        llvm::is_contained(body.getArguments(),
                           locateInOwner(next.get()).first))
      copyOperand(next);
}

static LogicalResult formKernels(Block &body) {
  SmallVector<std::pair<Operation *, Operation *>> kernels;
  DenseSet<Operation *> roots;
  for (Operation &op : llvm::reverse(body.without_terminator())) {
    if (isa<ControlFlowOp>(op)) {
      for (Region &region : op.getRegions())
        if (failed(formKernels(region.front())))
          return failure();
      continue;
    }
    if (isImmediate(&op) || isa<ConstantOp, SizeOp, RequireOp>(op) ||
        isView(&op) || roots.contains(&op))
      continue;
    if (!(isa<linalg::GenericOp>(op) || isKernelRoot(&op)) ||
        op.getNumResults() != 1)
      return op.emitOpError("has no kernel");
    kernels.emplace_back(findRoot(&op), &op);
    roots.insert(kernels.back().first);
  }
  for (auto [root, last] : kernels)
    wrapInKernel(root, last);
  if (isa<RegionOp>(body.getParentOp()))
    copySharedResults(body);
  else if (isa<LoopOp>(body.getParentOp()))
    copyMovedArguments(body);

  for (Operation &op : llvm::make_early_inc_range(llvm::reverse(body)))
    if (isOpTriviallyDead(&op))
      op.erase();
  return success();
}

namespace {
struct FormKernels : nn::impl::FormKernelsBase<FormKernels> {
  void runOnOperation() override {
    for (RegionOp region : getRegionsOf(getOperation()))
      if (failed(formKernels(region.front())))
        return signalPassFailure();
  }
};
} // namespace
