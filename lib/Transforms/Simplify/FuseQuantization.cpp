// Importers write a quantised op as dequantise, real op, quantise. Here:
//
// 1. Dequantising sinks below ops that only move elements, and quantising rises
//    above them, until the two cancel or meet an op that computes.
//    Casts to stored integers sink likewise, until they meet the cast back.
// 2. That op takes them in, and so has quantised operands and results.

#include "mlir/Transforms/GreedyPatternRewriteDriver.h"
#include "nn/Dialect/Utils/Constants.h"
#include "nn/Dialect/Utils/Quantization.h"
#include "nn/Dialect/Utils/QuantizedWeights.h"
#include "nn/Transforms/Passes.h"

namespace nn {
#define GEN_PASS_DEF_FUSEQUANTIZATION
#include "nn/Transforms/Passes.h.inc"
} // namespace nn

using namespace mlir;
using namespace nn;

static bool isReal(Value tensor) { return elementTypeOf(tensor).isF32(); }

static SmallVector<OpOperand *> getRealOperands(Operation *op) {
  return llvm::filter_to_vector(
      llvm::make_pointer_range(op->getOpOperands()),
      [](OpOperand *operand) { return isReal(operand->get()); });
}

/// A copy of `op` with each real operand replaced, and a result of `element`s.
static Value rebuild(PatternRewriter &rewriter, Operation *op, Type element,
                     function_ref<Value(Value)> replace) {
  rewriter.setInsertionPoint(op);
  auto operands = llvm::map_to_vector(op->getOperands(), [&](Value operand) {
    return isReal(operand) ? replace(operand) : operand;
  });
  return clone(rewriter, op, typeOf(op->getResult(0)).clone(element), operands)
      ->getResult(0);
}

static Value getSourceOrSelf(Value real) {
  Value source = getQuantizedSource(real);
  return source ? source : real;
}

static bool hasOneQuantizedSource(Operation *op, Type &element) {
  for (OpOperand *operand : getRealOperands(op)) {
    Value source = getQuantizedSource(operand->get());
    if (!source || Quantization::of(source)->isForConstantsOnly() ||
        (element && element != elementTypeOf(source)))
      return false;
    element = elementTypeOf(source);
  }
  return element != nullptr;
}

namespace {
struct SinkDequantize : OpInterfaceRewritePattern<GraphOp> {
  using OpInterfaceRewritePattern::OpInterfaceRewritePattern;
  LogicalResult matchAndRewrite(GraphOp op,
                                PatternRewriter &rewriter) const override {
    Type element;
    if (!op->hasTrait<MovesElements>() || !isReal(op->getResult(0)) ||
        !hasOneQuantizedSource(op, element))
      return failure();
    Value moved = rebuild(rewriter, op, element, getQuantizedSource);
    rewriter.replaceOpWithNewOp<DequantizeOp>(op, op->getResult(0).getType(),
                                              moved);
    return success();
  }
};

/// Not below pads and gathers, whose zero would change its meaning.
struct SinkStorageCast : OpInterfaceRewritePattern<GraphOp> {
  using OpInterfaceRewritePattern::OpInterfaceRewritePattern;
  LogicalResult matchAndRewrite(GraphOp op,
                                PatternRewriter &rewriter) const override {
    if (!op->hasTrait<Rearranges>())
      return failure();
    SmallVector<Value> sources;
    for (Value operand : op->getOperands()) {
      auto stored = operand.getDefiningOp<StorageCastOp>();
      if (!stored || isQuantized(elementTypeOf(stored)))
        return failure();
      sources.push_back(stored.getInput());
    }
    if (!llvm::all_equal(llvm::map_range(sources, elementTypeOf)))
      return failure();
    RankedTensorType type = typeOf(op->getResult(0));
    Operation *moved = clone(
        rewriter, op, type.clone(elementTypeOf(sources.front())), sources);
    rewriter.replaceOpWithNewOp<StorageCastOp>(op, type, moved->getResult(0));
    return success();
  }
};

struct CancelStorageCasts : OpRewritePattern<StorageCastOp> {
  using OpRewritePattern::OpRewritePattern;
  LogicalResult matchAndRewrite(StorageCastOp op,
                                PatternRewriter &rewriter) const override {
    auto earlier = op.getInput().getDefiningOp<StorageCastOp>();
    if (!earlier || earlier.getInput().getType() != op.getType())
      return failure();
    rewriter.replaceOp(op, earlier.getInput());
    return success();
  }
};

/// Dequantising cannot sink where it has a scale for each channel.
struct TransposeWeights : OpRewritePattern<TransposeOp> {
  using OpRewritePattern::OpRewritePattern;
  LogicalResult matchAndRewrite(TransposeOp op,
                                PatternRewriter &rewriter) const override {
    Value source = getQuantizedSource(op.getInput());
    if (!source || !Quantization::of(source)->isForConstantsOnly() ||
        !op.getType().hasStaticShape())
      return failure();
    GraphBuilder b(op);
    rewriter.replaceOp(op,
                       transposeWeights(b, op.getInput(), op.getPermutation()));
    return success();
  }
};

/// A product is exact in integers, whatever becomes of its result.
struct FuseFactors : OpInterfaceRewritePattern<GraphOp> {
  using OpInterfaceRewritePattern::OpInterfaceRewritePattern;
  LogicalResult matchAndRewrite(GraphOp op,
                                PatternRewriter &rewriter) const override {
    if (!op->hasTrait<Contraction>() ||
        !getQuantizedSource(op->getOperand(0)) ||
        !getQuantizedSource(op->getOperand(1)))
      return failure();
    rewriter.replaceOp(op,
                       rebuild(rewriter, op, elementTypeOf(op->getResult(0)),
                               getSourceOrSelf));
    return success();
  }
};

struct FuseQuantize : OpRewritePattern<QuantizeOp> {
  using OpRewritePattern::OpRewritePattern;
  LogicalResult matchAndRewrite(QuantizeOp op,
                                PatternRewriter &rewriter) const override {
    auto producer = op.getInput().getDefiningOp<GraphOp>();
    if (!producer || !producer->hasOneUse() || !isReal(op.getInput()) ||
        isa<DequantizeOp>(producer))
      return failure();
    Type element = elementTypeOf(op);
    auto quantizeOperand = [&](Value real) -> Value {
      return QuantizeOp::create(rewriter, op.getLoc(),
                                typeOf(real).clone(element), real);
    };
    if (producer->hasTrait<MovesElements>() &&
        llvm::none_of(producer->getOperands(), [](Value operand) {
          return isQuantized(elementTypeOf(operand));
        })) {
      rewriter.replaceOp(op,
                         rebuild(rewriter, producer, element, quantizeOperand));
      return success();
    }
    if (!readsOnlyQuantized(producer))
      return failure();
    rewriter.replaceOp(op,
                       rebuild(rewriter, producer, element, getSourceOrSelf));
    return success();
  }

  static bool readsOnlyQuantized(Operation *op) {
    return (op->hasTrait<OneElementType>() || op->hasTrait<Contraction>()) &&
           llvm::all_of(getRealOperands(op), [](OpOperand *operand) {
             return getQuantizedSource(operand->get()) ||
                    getConstantElements(operand->get());
           });
  }
};

struct FuseQuantization : nn::impl::FuseQuantizationBase<FuseQuantization> {
  void runOnOperation() override {
    RewritePatternSet patterns(&getContext());
    patterns.add<SinkDequantize, SinkStorageCast, CancelStorageCasts,
                 TransposeWeights, FuseFactors, FuseQuantize>(&getContext());
    // Stopping short of a fixed point only leaves some ops in float32.
    (void)applyPatternsGreedily(getOperation(), std::move(patterns),
                                GreedyRewriteConfig().setUseTopDownTraversal());
  }
};
} // namespace
