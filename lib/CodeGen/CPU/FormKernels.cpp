#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Transforms/RegionUtils.h"
#include "nn/CodeGen/CPU/Ops.h"
#include "nn/CodeGen/Passes.h"
#include "nn/Dialect/Ops.h"

namespace nn {
#define GEN_PASS_DEF_CPUFORMKERNELS
#include "nn/CodeGen/Passes.h.inc"
} // namespace nn

using namespace mlir;
using namespace nn;
using namespace nn::cpu;

/// Whether the op's result appears in registers, tile by tile.
static bool takesEpilogue(Operation *op) {
  auto generic = dyn_cast<linalg::GenericOp>(op);
  return isa<ConvOp, DepthwiseOp>(op) ||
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
        isOnlyReadInStep(input, epilogue) &&
        (!root || root->isBeforeInBlock(producer)))
      root = producer;
  }
  return root;
}

/// Ops that need no memory, and so are copied into each kernel that uses them.
static bool isImmediate(Operation *op) {
  return isa<arith::ConstantOp, tensor::EmptyOp>(op);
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
                                 IntegerAttr());
  result.replaceAllUsesWith(kernel);
  Block *body = rewriter.createBlock(&kernel.getBody());
  Operation *yield = YieldOp::create(rewriter, last->getLoc(), result);
  if (root)
    root->moveBefore(yield);
  last->moveBefore(yield);

  SetVector<Value> captured;
  getUsedValuesDefinedAbove(kernel.getBody(), captured);
  rewriter.setInsertionPointToStart(body);
  for (Value outer : captured) {
    Operation *producer = outer.getDefiningOp();
    Value inner;
    if (producer && isImmediate(producer)) {
      inner = rewriter.clone(*producer)->getResult(0);
    } else {
      inner = body->addArgument(outer.getType(), outer.getLoc());
      kernel.getInputsMutable().append(outer);
    }
    replaceAllUsesInRegionWith(outer, inner, kernel.getBody());
  }
}

/// Each result needs a kernel of its own that writes it to the caller's buffer.
static void copySharedResults(RegionOp region) {
  DenseSet<Value> claimed;
  Operation *yield = region.front().getTerminator();
  OpBuilder b(yield);
  for (OpOperand &result : yield->getOpOperands()) {
    Value owner = getOwner(result.get());
    if (owner.getDefiningOp<KernelOp>() && claimed.insert(owner).second)
      continue;
    Value tensor = result.get();
    Value empty = tensor::EmptyOp::create(b, yield->getLoc(), shapeOf(tensor),
                                          elementTypeOf(tensor));
    auto copy = linalg::GenericOp::create(
        b, yield->getLoc(), tensor.getType(), tensor, empty,
        SmallVector(2, b.getMultiDimIdentityMap(rankOf(tensor))),
        SmallVector(rankOf(tensor), utils::IteratorType::parallel),
        [](OpBuilder &b, Location loc, ValueRange elements) {
          linalg::YieldOp::create(b, loc, elements[0]);
        });
    result.set(copy.getResult(0));
    wrapInKernel(nullptr, copy);
  }
}

static LogicalResult formKernels(RegionOp region) {
  Block &body = region.front();
  SmallVector<std::pair<Operation *, Operation *>> kernels;
  DenseSet<Operation *> roots;
  for (Operation &op : llvm::reverse(body.without_terminator())) {
    if (isImmediate(&op) || isa<ConstantOp>(op) || isView(&op) ||
        roots.contains(&op))
      continue;
    if (!isa<linalg::GenericOp, ConvOp, DepthwiseOp, ConcatOp, ProcedureOp>(
            op) ||
        op.getNumResults() != 1)
      return op.emitOpError("has no CPU kernel");
    kernels.emplace_back(findRoot(&op), &op);
    roots.insert(kernels.back().first);
  }
  for (auto [root, last] : kernels)
    wrapInKernel(root, last);
  copySharedResults(region);

  for (Operation &op : llvm::make_early_inc_range(llvm::reverse(body)))
    if (isOpTriviallyDead(&op))
      op.erase();
  return success();
}

namespace {
struct CPUFormKernels : nn::impl::CPUFormKernelsBase<CPUFormKernels> {
  void runOnOperation() override {
    for (RegionOp region : getOperation().getOps<RegionOp>())
      if (failed(formKernels(region)))
        return signalPassFailure();
  }
};
} // namespace
