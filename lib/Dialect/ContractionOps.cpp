#include "Verification.h"

#include "nn/Dialect/Constants.h"

using namespace mlir;
using namespace nn;

LogicalResult nn::detail::verifyContraction(Operation *op) {
  auto holds = [](Value tensor, unsigned bits) {
    return elementTypeOf(tensor).isSignlessInteger(bits);
  };
  Value result = op->getResult(0), weights = op->getOperand(1);
  if (!isa<IntegerType>(elementTypeOf(result)))
    return verifyOneElementType(op);
  if (holds(op->getOperand(0), 16) &&
      (holds(weights, 8) || holds(weights, 16)) && holds(result, 32) &&
      (op->getNumOperands() == 2 || holds(op->getOperand(2), 32)) &&
      cast<ActivationOp>(op).getActivation() == Activation::None)
    return success();
  return op->emitOpError(
      "on integers, multiplies i16 by i8 or i16, with an i32 "
      "bias and result and no activation");
}

static LogicalResult checkBias(Operation *op, Value bias, int64_t channels) {
  if (!bias || (rankOf(bias) == 1 && mayBeEqual(shapeOf(bias)[0], channels)))
    return success();
  return op->emitOpError() << "the bias has shape " << formatList(shapeOf(bias))
                           << ", but there are " << channels
                           << " output channels";
}

static LogicalResult checkFilter(Operation *op, Value filter) {
  if (failed(checkRank(op, "the filter", filter, 4)))
    return failure();
  return checkRange(op, "the filter's shape", shapeOf(filter), 1);
}

template <typename Op>
static FailureOr<Shape> inferConvolutionShape(Op op, int outputChannelAxis) {
  if (failed(checkFilter(op, op.getFilter())))
    return failure();
  ArrayRef<int64_t> filter = shapeOf(op.getFilter());
  FailureOr<Shape> shape =
      inferWindowShape(op, op.getInput(), filter.slice(1, 2), op.getStrides(),
                       op.getDilations(), op.getPadding());
  if (failed(shape) ||
      failed(checkBias(op, op.getBias(), filter[outputChannelAxis])))
    return failure();
  shape->back() = filter[outputChannelAxis];
  return shape;
}

template <typename Op>
static InFlightDiagnostic emitChannelMismatch(Op op) {
  return op.emitOpError() << "the filter "
                          << formatList(shapeOf(op.getFilter()))
                          << " does not fit the channels of the input "
                          << formatList(shapeOf(op.getInput()));
}

FailureOr<Shape> Conv2DOp::inferShape() {
  FailureOr<Shape> shape = inferConvolutionShape(*this, 0);
  if (failed(shape))
    return failure();
  int64_t channels = shapeOf(getInput())[3];
  int64_t perGroup = shapeOf(getFilter())[3];
  if (channels < perGroup || channels % perGroup != 0 ||
      shape->back() % (channels / perGroup) != 0)
    return emitChannelMismatch(*this);
  return shape;
}

FailureOr<Shape> DepthwiseConv2DOp::inferShape() {
  FailureOr<Shape> shape = inferConvolutionShape(*this, 3);
  if (failed(shape))
    return failure();
  int64_t channels = shapeOf(getInput())[3];
  if (shapeOf(getFilter())[0] != 1 || channels < 1 ||
      shape->back() % channels != 0)
    return emitChannelMismatch(*this);
  return shape;
}

FailureOr<Shape> TransposeConv2DOp::inferShape() {
  if (failed(checkRank(*this, "the input", getInput(), 4)) ||
      failed(checkFilter(*this, getFilter())) ||
      failed(checkRange(*this, "strides", getStrides(), 1)) ||
      failed(checkRange(*this, "padding", getPadding(), -kMaxDimension)))
    return failure();
  ArrayRef<int64_t> filter = shapeOf(getFilter());
  Shape shape(shapeOf(getInput()));
  if (shape[3] != filter[3])
    return emitChannelMismatch(*this);
  if (failed(checkBias(*this, getBias(), filter[0])))
    return failure();
  shape[3] = filter[0];
  for (int axis : {0, 1}) {
    int64_t &size = shape[axis + 1];
    if (ShapedType::isDynamic(size))
      continue;
    int64_t full =
        size ? (size - 1) * getStrides()[axis] + filter[axis + 1] : 0;
    size = full - getPadding()[2 * axis] - getPadding()[2 * axis + 1];
    if (size < 1 || full < 1)
      return emitOpError() << "padding " << formatList(getPadding())
                           << " leaves nothing of " << full
                           << (axis ? " columns" : " rows");
  }
  return shape;
}

FailureOr<Shape> MatMulOp::inferShape() {
  ArrayRef<int64_t> lhs = shapeOf(getLhs()), rhs = shapeOf(getRhs());
  auto mismatch = [&] {
    return emitOpError() << "cannot multiply " << formatList(lhs) << " by "
                         << (getTransposeRhs() ? "the transpose of " : "")
                         << formatList(rhs);
  };
  if (lhs.size() < 2 || rhs.size() < 2)
    return mismatch();
  int64_t depth = rhs.end()[-2], columns = rhs.back();
  if (getTransposeRhs())
    std::swap(depth, columns);
  std::optional<Shape> shape =
      broadcastShapes(lhs.drop_back(2), rhs.drop_back(2));
  if (!shape || !mayBeEqual(lhs.back(), depth))
    return mismatch();
  if (failed(checkBias(*this, getBias(), columns)))
    return failure();
  shape->append({lhs.end()[-2], columns});
  return *shape;
}

int64_t Conv2DOp::getOperationsPerElement() {
  return 2 * countElements(shapeOf(getFilter()).drop_front());
}

int64_t DepthwiseConv2DOp::getOperationsPerElement() {
  return 2 * countElements(shapeOf(getFilter()).drop_back());
}

int64_t TransposeConv2DOp::getOperationsPerElement() {
  return llvm::divideCeil(2 * countElements(shapeOf(getFilter()).drop_front()),
                          getStrides()[0] * getStrides()[1]);
}

int64_t MatMulOp::getOperationsPerElement() {
  return 2 * estimateElements(shapeOf(getLhs()).back());
}

/// Folds zeros around the image into the convolution's own padding.
template <typename Op>
static LogicalResult absorbPadding(Op op, PatternRewriter &rewriter) {
  auto pad = op.getInput().template getDefiningOp<PadOp>();
  if (!pad || pad.getMode() != PadMode::Constant ||
      (pad.getValue() && !isZeroConstant(pad.getValue())) ||
      elementTypeOf(pad.getInput()) != elementTypeOf(pad))
    return failure();
  ArrayRef<int64_t> low = pad.getLow(), high = pad.getHigh();
  if (low[0] || high[0] || low[3] || high[3])
    return failure();
  ArrayRef<int64_t> own = op.getPadding();
  Shape padding{own[0] + low[1], own[1] + high[1], own[2] + low[2],
                own[3] + high[2]};
  if (*llvm::max_element(padding) > kMaxDimension)
    return failure();
  rewriter.modifyOpInPlace(op, [&] {
    op.getInputMutable().assign(pad.getInput());
    op.setPadding(padding);
  });
  return success();
}

LogicalResult Conv2DOp::canonicalize(Conv2DOp op, PatternRewriter &rewriter) {
  return absorbPadding(op, rewriter);
}

LogicalResult DepthwiseConv2DOp::canonicalize(DepthwiseConv2DOp op,
                                              PatternRewriter &rewriter) {
  return absorbPadding(op, rewriter);
}
