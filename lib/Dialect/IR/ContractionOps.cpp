#include "Verification.h"

#include "nn/Dialect/Shape/Estimate.h"
#include "nn/Dialect/Utils/Constants.h"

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

static LogicalResult checkBias(Operation *op, SizeRules &rules, Value bias,
                               Dim channels) {
  if (!bias || rules.equal(dimsOf(bias), Dims{channels}))
    return success();
  return op->emitOpError() << "the bias has shape " << formatList(dimsOf(bias))
                           << ", but there are " << channels.str()
                           << " output channels";
}

static LogicalResult checkFilter(Operation *op, SizeRules &rules,
                                 Value filter) {
  if (failed(checkRank(op, "the filter", filter, 4)))
    return failure();
  return checkRange(op, rules, "the filter's shape", shapeOf(filter), 1);
}

template <typename Op>
static FailureOr<Dims> inferConvolutionShape(Op op, SizeRules &rules,
                                             int outputChannelAxis) {
  if (failed(checkFilter(op, rules, op.getFilter())))
    return failure();
  ArrayRef<int64_t> filter = shapeOf(op.getFilter());
  FailureOr<Dims> shape =
      inferWindowShape(op, rules, op.getInput(), filter.slice(1, 2),
                       op.getStrides(), op.getDilations(), op.getPadding());
  if (failed(shape) ||
      failed(checkBias(op, rules, op.getBias(), filter[outputChannelAxis])))
    return failure();
  shape->back() = filter[outputChannelAxis];
  return shape;
}

template <typename Op>
static InFlightDiagnostic emitChannelMismatch(Op op) {
  return op.emitOpError() << "the filter " << formatList(dimsOf(op.getFilter()))
                          << " does not fit the channels of the input "
                          << formatList(dimsOf(op.getInput()));
}

FailureOr<Dims> Conv2DOp::inferShape(SizeRules &rules) {
  FailureOr<Dims> shape = inferConvolutionShape(*this, rules, 0);
  if (failed(shape))
    return failure();
  int64_t channels = shapeOf(getInput())[3];
  int64_t perGroup = shapeOf(getFilter())[3];
  if (channels < perGroup || channels % perGroup != 0 ||
      shape->back().getStatic() % (channels / perGroup) != 0)
    return emitChannelMismatch(*this);
  return shape;
}

FailureOr<Dims> DepthwiseConv2DOp::inferShape(SizeRules &rules) {
  FailureOr<Dims> shape = inferConvolutionShape(*this, rules, 3);
  if (failed(shape))
    return failure();
  int64_t channels = shapeOf(getInput())[3];
  if (shapeOf(getFilter())[0] != 1 || channels < 1 ||
      shape->back().getStatic() % channels != 0)
    return emitChannelMismatch(*this);
  return shape;
}

FailureOr<Dims> TransposeConv2DOp::inferShape(SizeRules &rules) {
  if (failed(checkRank(*this, "the input", getInput(), 4)) ||
      failed(checkFilter(*this, rules, getFilter())) ||
      failed(checkRange(*this, rules, "strides", getStrides(), 1)) ||
      failed(checkRange(*this, rules, "padding", getPadding(), -kMaxDimension)))
    return failure();
  ArrayRef<int64_t> filter = shapeOf(getFilter());
  Dims shape = dimsOf(getInput());
  if (shape[3] != filter[3])
    return emitChannelMismatch(*this);
  if (failed(checkBias(*this, rules, getBias(), filter[0])))
    return failure();
  shape[3] = filter[0];
  for (int axis : {0, 1}) {
    Dim &size = shape[axis + 1];
    Dim full =
        size == 0 ? 0 : (size - 1) * getStrides()[axis] + filter[axis + 1];
    bool hasPixels = rules.atMost(1, size);
    size = full - getPadding()[2 * axis] - getPadding()[2 * axis + 1];
    if (!hasPixels || !rules.atMost(1, size))
      return emitOpError() << "padding " << formatList(getPadding())
                           << " leaves nothing of " << full.str()
                           << (axis ? " columns" : " rows");
  }
  return shape;
}

FailureOr<Dims> MatMulOp::inferShape(SizeRules &rules) {
  Dims lhs = dimsOf(getLhs()), rhs = dimsOf(getRhs());
  auto mismatch = [&] {
    return emitOpError() << "cannot multiply " << formatList(lhs) << " by "
                         << (getTransposeRhs() ? "the transpose of " : "")
                         << formatList(rhs);
  };
  if (lhs.size() < 2 || rhs.size() < 2)
    return mismatch();
  Dim depth = rhs.end()[-2], columns = rhs.back();
  if (getTransposeRhs())
    std::swap(depth, columns);
  std::optional<Dims> shape = rules.broadcast(lhs.dropBack(2), rhs.dropBack(2));
  if (!shape || !rules.equal(lhs.back(), depth))
    return mismatch();
  if (failed(checkBias(*this, rules, getBias(), columns)))
    return failure();
  shape->append({lhs.end()[-2], columns});
  return *shape;
}

FailureOr<Dims> AttentionOp::inferShape(SizeRules &rules) {
  Dims query = dimsOf(getQuery()), key = dimsOf(getKey());
  Dims value = dimsOf(getValue());
  if (getWindow() && getWindow()->size() != 2)
    return emitOpError("needs a window of two ends");
  Dims mask = getMask() ? dimsOf(getMask()) : Dims();
  if (mask.size() < 2)
    mask = Dims(2 - mask.size(), 1).join(mask);
  std::optional<Dims> batch = Dims();
  for (const Dims &operand : {query, key, value, mask})
    batch = batch && operand.size() >= 2
                ? rules.broadcast(*batch, operand.dropBack(2))
                : std::nullopt;
  if (!batch || !rules.equal(query.back(), key.back()) ||
      !rules.equal(key.end()[-2], value.end()[-2]) ||
      !rules.broadcastsTo(mask.end()[-2], query.end()[-2]) ||
      !rules.broadcastsTo(mask.back(), key.end()[-2]))
    return emitOpError() << "the query " << formatList(query) << ", key "
                         << formatList(key) << ", value " << formatList(value)
                         << " and mask " << formatList(mask)
                         << " do not fit together";
  return batch->join({query.end()[-2], value.back()});
}

int64_t AttentionOp::getOperationsPerElement() {
  return 4 * estimateSize(dimsOf(getKey()).end()[-2]);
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
  return 2 * estimateSize(dimsOf(getLhs()).back());
}

/// Folds zeros around the image into the convolution's own padding.
template <typename Op>
static LogicalResult absorbPadding(Op op, PatternRewriter &rewriter) {
  auto pad = op.getInput().template getDefiningOp<PadOp>();
  if (!pad || pad.getMode() != PadMode::Constant ||
      (pad.getValue() && !isZeroConstant(pad.getValue())) ||
      elementTypeOf(pad.getInput()) != elementTypeOf(pad))
    return failure();
  Shape low = pad.getLow().getStatic(), high = pad.getHigh().getStatic();
  if (!pad.getLow().isStatic() || !pad.getHigh().isStatic() || low[0] ||
      high[0] || low[3] || high[3])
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
