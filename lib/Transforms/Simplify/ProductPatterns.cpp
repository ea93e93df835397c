// Products that do more work than their results need.

#include "Patterns.h"

#include "nn/Dialect/Shape/Estimate.h"
#include "nn/Dialect/Shape/Symbols.h"
#include "nn/Dialect/Utils/Constants.h"

using namespace mlir;
using namespace nn;

/// The booleans that `floats` holds as ones and zeros, or null.
static Value getBooleans(Value floats) {
  if (auto cast = floats.getDefiningOp<CastOp>())
    return cast.getInput();
  auto select = floats.getDefiningOp<SelectOp>();
  return select && getScalar(select->getOperand(1)) == 1 &&
                 getScalar(select->getOperand(2)) == 0
             ? select->getOperand(0)
             : Value();
}

/// Whether it is 0, 1, 2 ..., along its last axis.
static bool countsTo(Value tensor, int64_t count) {
  if (rankOf(tensor) == 0 || dimsOf(tensor).back() != count ||
      dimsOf(tensor).product() != count)
    return false;
  std::optional<Dims> known = getKnownElements(tensor);
  return known && llvm::equal(*known, llvm::seq(count));
}

/// The indices whose one-hot rows `rows` holds, with a last axis of 1. Else
/// null.
static Value findHotIndices(Value rows) {
  Value booleans = getBooleans(rows);
  auto compare = booleans ? booleans.getDefiningOp<CompareOp>() : nullptr;
  if (!compare || compare.getComparison() != Comparison::Equal ||
      dimsOf(compare) != dimsOf(rows))
    return {};
  for (int side : {0, 1})
    if (Value indices = compare->getOperand(side);
        elementTypeOf(indices).isInteger() &&
        dimsOf(indices) == dimsOf(rows).dropBack().join({1}) &&
        countsTo(compare->getOperand(1 - side), shapeOf(rows).back()))
      return indices;
  return {};
}

static bool isFinite(ElementsAttr floats) {
  ConstantBytes data(floats);
  return llvm::all_of(llvm::seq(floats.getNumElements()), [&](int64_t i) {
    return std::isfinite(data.at<float>(i));
  });
}

/// One-hot rows pick rows of a matrix. An index that has none gives zeros in
/// both forms.
static LogicalResult lookUpOneHot(MatMulOp op, PatternRewriter &rewriter) {
  ElementsAttr weights = getConstantElements(op.getRhs());
  if (!weights || !weights.getElementType().isF32() ||
      rankOf(op.getRhs()) != 2 || !elementTypeOf(op).isF32() ||
      shapeOf(op.getLhs()).back() < 1)
    return failure();
  Value indices = findHotIndices(op.getLhs());
  // Zero times any other weight would be NaN.
  if (!indices || !isFinite(weights))
    return failure();
  GraphBuilder b(op);
  Value table = op.getRhs();
  if (op.getTransposeRhs())
    table = b.transpose(table, {1, 0});
  table = b.reshape(table, Dims(rankOf(indices) - 2, 1).join(dimsOf(table)));
  Value rows = b.make<GatherOp>(table, b.convert(indices, b.getI64Type()),
                                rankOf(indices) - 2);
  if (op.getBias())
    rows = b.make<AddOp>(rows, op.getBias());
  rewriter.replaceOp(op, b.activate(rows, op.getActivation()));
  return success();
}

/// A resize treats all channels alike, with weights that add up to one. So a
/// pointwise convolution can come first, where there are fewer pixels.
static LogicalResult convolveBeforeResizing(Conv2DOp op,
                                            PatternRewriter &rewriter) {
  auto resize = getPlainOp<ResizeOp>(op.getInput());
  auto isFloat = [](Type type) { return getElementTypeOrSelf(type).isF32(); };
  auto countPixels = [](Value image) {
    return estimateSize(dimsOf(image).slice(1, 2).product());
  };
  if (!resize || !resize->hasOneUse() ||
      !llvm::all_of(op->getOperandTypes(), isFloat) || !isFloat(op.getType()) ||
      dimsOf(op.getFilter()).slice(1, 2) != Dims{1, 1} ||
      *llvm::max_element(op.getStrides()) > 1 ||
      *llvm::max_element(op.getPadding()) > 0 ||
      countPixels(resize) < 2 * countPixels(resize.getInput()) ||
      !isAlwaysAtMost(dimsOf(op).back(), dimsOf(resize).back()))
    return failure();
  GraphBuilder b(op);
  auto operands = llvm::to_vector(op->getOperands());
  operands[0] = resize.getInput();
  Dims small = dimsOf(operands[0]).dropBack().join({dimsOf(op).back()});
  Operation *conv =
      clone(b, op, getTensorType(small, b.getF32Type()), operands);
  cast<Conv2DOp>(conv).setActivation(Activation::None);
  Operation *large = clone(b, resize, op.getType(), conv->getResult(0));
  rewriter.replaceOp(op, b.activate(large->getResult(0), op.getActivation()));
  return success();
}

void nn::addProductPatterns(RewritePatternSet &patterns) {
  patterns.add(lookUpOneHot);
  patterns.add(convolveBeforeResizing);
}
