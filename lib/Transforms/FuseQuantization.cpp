// Importers write a quantised op as dequantise, real op, quantise. Here:
//
// 1. Dequantising sinks below ops that only move elements, and quantising rises
//    above them, until the two cancel or meet an op that computes.
// 2. That op takes them in, and so has quantised operands and results.

#include "mlir/Transforms/GreedyPatternRewriteDriver.h"
#include "nn/Dialect/Constants.h"
#include "nn/Dialect/Quantization.h"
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
    patterns.add<SinkDequantize, FuseFactors, FuseQuantize>(&getContext());
    // Stopping short of a fixed point only leaves some ops in float32.
    (void)applyPatternsGreedily(getOperation(), std::move(patterns),
                                GreedyRewriteConfig().setUseTopDownTraversal());
  }
};
} // namespace
