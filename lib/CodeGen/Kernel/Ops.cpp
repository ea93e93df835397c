#include "nn/CodeGen/Kernel/Ops.h"

#include "mlir/IR/Builders.h"
#include "nn/Dialect/IR/Ops.h"

#include "Winograd.h"
#include "nn/Dialect/Shape/SizeRules.h"

using namespace mlir;
using namespace nn;
using namespace nn::kernel;

#include "nn/CodeGen/Kernel/Dialect.cpp.inc"

#define GET_OP_CLASSES
#include "nn/CodeGen/Kernel/Ops.cpp.inc"

void nn::kernel::KernelDialect::initialize() {
  addOperations<
#define GET_OP_LIST
#include "nn/CodeGen/Kernel/Ops.cpp.inc"
      >();
}

ArrayRef<int64_t> ConvOp::getTaps() {
  return getWindow().value_or(shapeOf(getWeights()).slice(3, 2));
}

int64_t ConvOp::countWholeSteps() {
  ArrayRef<int64_t> packed = shapeOf(getWeights());
  return shapeOf(getInput())[3] / std::max<int64_t>(packed[1], 1) *
         countElements(getTaps()) / packed[7];
}

ArrayRef<int64_t> DepthwiseOp::getTaps() {
  return shapeOf(getWeights()).slice(1, 2);
}

static bool canMultiply(Type input, Type weights, Type sum) {
  if (sum.isInteger(32))
    return (input.isInteger(8) || input.isInteger(16)) &&
           (weights.isInteger(8) || weights.isInteger(16));
  // A GPU may store an input that is rounded already.
  if (input.isF16())
    return weights.isF16() && sum.isF32();
  return isa<Float32Type, Float64Type>(sum) && input == sum &&
         (weights == sum ||
          (sum.isF32() && isa<Float16Type, BFloat16Type>(weights)));
}

/// Checks what both window ops have.
template <typename Op>
static LogicalResult verifyWindow(Op op) {
  ArrayRef<int64_t> taps = op.getTaps();
  auto isPositive = [](int64_t value) { return value > 0; };
  if (!llvm::all_of(
          llvm::concat<const int64_t>(op.getStrides(), op.getDilations(), taps),
          isPositive) ||
      std::ranges::min(op.getPadding()) < 0)
    return op.emitOpError("needs strides, dilations and a static filter size "
                          "above 0, and no negative padding");
  Type input = elementTypeOf(op.getInput()),
       weights = elementTypeOf(op.getWeights()), sum = elementTypeOf(op);
  if (!canMultiply(input, weights, sum))
    return op.emitOpError() << "cannot multiply " << input << " by " << weights
                            << " into " << sum;
  if (!input.isInteger(8) && (op.getFill() != 0 || op.getIsUnsigned()))
    return op.emitOpError("has a fill or a sign, which only bytes can have");
  SizeRules rules;
  Dims result = dimsOf(op);
  Dim pixels = getPixels(op).product();
  if (result.empty() || !rules.equal(result.dropBack().product(), pixels))
    return op.emitOpError()
           << "gives " << pixels.str() << " pixels, which shape "
           << formatList(result) << " does not hold";
  if (Value bias = op.getBias();
      bias && (elementTypeOf(bias) != sum || rankOf(bias) != 1 ||
               !rules.equal(dimsOf(bias)[0], result.back())))
    return op.emitOpError(
        "needs a bias of the result's type, with an element for each channel");
  return success();
}

static int64_t getStep(ConvOp op) {
  Type input = elementTypeOf(op.getInput());
  if (input.isInteger())
    return 32 / input.getIntOrFloatBitWidth();
  return op.getMayRound() && elementTypeOf(op.getWeights()).isBF16() ? 2 : 1;
}

static bool hasFittingOrder(ConvOp op) {
  if (!op.getChain())
    return op.getExtras().size() < 2;
  if (op.getExtras().size() != 2 || !op.getIsUnsigned())
    return false;
  ArrayRef<int64_t> packed = shapeOf(op.getWeights());
  return elementTypeOf(op.getOrder()).isInteger(16) &&
         dimsOf(op.getOrder()) ==
             Dims{packed[1], packed[2], 1 + op.countWholeSteps()};
}

LogicalResult ConvOp::verify() {
  if (failed(verifyWindow(*this)))
    return failure();
  bool takesBytes = elementTypeOf(getInput()).isInteger(8);
  Type weights = elementTypeOf(getWeights());
  if (getWindow().has_value() != (takesBytes || getMayRound()) ||
      (getWindow() &&
       weights.getIntOrFloatBitWidth() != (takesBytes ? 8 : 16)) ||
      (getMayRound() && !weights.isFloat()) ||
      (!takesBytes && getWeightOffset() != 0))
    return emitOpError("needs a window just if it multiplies bytes by bytes, "
                       "or may round floats to 16 bits");
  ArrayRef<int64_t> shape = shapeOf(getWeights());
  Dims packed = dimsOf(getWeights());
  Dim depth = dimsOf(getInput())[3];
  if (getWindow())
    depth *= countElements(getTaps());
  SizeRules rules;
  if (shape[6] != kPanelWidth || shape[7] != getStep(*this) ||
      (getWindow() && (!packed.isStatic() || !depth.isStatic() ||
                       shape[0] * shape[3] * shape[4] != 1)) ||
      !rules.broadcastsTo(packed[0], dimsOf(getInput())[0]) ||
      !rules.atMost(dimsOf(*this).back(),
                    packed[1] * packed[2] * kPanelWidth) ||
      !rules.atMost(depth, packed[1] * packed[5] * packed[7]))
    return emitOpError() << "weights of shape " << formatList(packed)
                         << " are not packed for its input and result";
  if (!hasFittingOrder(*this))
    return emitOpError("needs an order of its steps just if it has a chain, "
                       "and then unsigned bytes");
  if (getWinograd() && !fitsWinograd(*this, Square(*this, *getWinograd())))
    return emitOpError("has no Winograd squares of that size");
  return success();
}

LogicalResult DepthwiseOp::verify() {
  ArrayRef<int64_t> shape = shapeOf(getWeights());
  if (failed(verifyWindow(*this)))
    return failure();
  if (getOrder())
    return emitOpError("takes nothing after its bias");
  SizeRules rules;
  Dim channels = dimsOf(getInput())[3];
  if (shape[0] != 1 || !rules.equal(dimsOf(getWeights())[3], channels) ||
      !rules.equal(dimsOf(*this).back(), channels))
    return emitOpError("needs one filter and one output for each channel");
  return success();
}

Dims WinogradInputOp::getPixels() {
  Dims image = dimsOf(getInput());
  ArrayRef<int64_t> padding = getPadding();
  return {image[0], image[1] + padding[0] + padding[1] - 2,
          image[2] + padding[2] + padding[3] - 2};
}

Dims WinogradOutputOp::getPixels() { return dimsOf(*this).dropBack(); }

template <typename Op>
static LogicalResult verifySquares(Op op, Value squares, Value image) {
  Square square(op.getTile(), {3, 3});
  int64_t channels = shapeOf(image)[3];
  if (ShapedType::isStatic(channels) &&
      shapeOf(squares)[3] == square.countPlaces() * channels &&
      SizeRules().equal(dimsOf(squares).dropBack().product(),
                        square.getGrid(op.getPixels()).product()))
    return success();
  return op.emitOpError() << "shape " << formatList(dimsOf(squares))
                          << " does not hold squares of tile " << square.tile
                          << " of an image of shape "
                          << formatList(dimsOf(image));
}

LogicalResult WinogradInputOp::verify() {
  return verifySquares(*this, *this, getInput());
}

LogicalResult WinogradOutputOp::verify() {
  return verifySquares(*this, getInput(), *this);
}

static bool holdsView(Value tensor, const Dims &view, Dim rows, Dim columns) {
  if (view.size() < 2 || view.size() % 2 != 0)
    return false;
  Dim end = view[0] + (rows - 1) * view[1] + columns, count = rows * columns;
  for (size_t i = 2; i < view.size(); i += 2) {
    end += (view[i] - 1) * view[i + 1];
    count *= view[i];
  }
  return count == 0 ||
         (llvm::none_of(view,
                        [](Dim part) { return isAlwaysAtMost(part, -1); }) &&
          (!end.isStatic() ||
           SizeRules().atMost(end, dimsOf(tensor).product())));
}

LogicalResult FlashAttentionOp::verify() {
  Dims sizes = getSizes();
  if (sizes.size() != 5 || sizes[3].getStatic() < 1 ||
      sizes[4].getStatic() < 1 || (getWindow() && getWindow()->size() != 2))
    return emitOpError("needs five sizes, of which the last two are static and "
                       "above 0, and a window of two ends");
  if (getCache().size() != (getCached() ? 2U : 0U))
    return emitOpError("needs keys and values in its cache, and their number");
  if (getIsSplit() && rankOf(*this) == 0)
    return emitOpError("needs an axis for its parts");
  Dim cached = getCached().value_or(0);
  if (getCached() &&
      (!holdsView(getCache()[0], getKeyView(), cached, sizes[3]) ||
       !holdsView(getCache()[1], getValueView(), cached, sizes[4])))
    return emitOpError("needs views that stay inside its cache");
  if (!holdsView(getQuery(), getQueryView(), sizes[1], sizes[3]) ||
      !holdsView(getKey(), getKeyView(), sizes[2] - cached, sizes[3]) ||
      !holdsView(getValue(), getValueView(), sizes[2] - cached, sizes[4]) ||
      !holdsView(*this, getResultView(), sizes[1],
                 sizes[4] + 2 * getIsSplit()) ||
      (getMask() && !holdsView(getMask(), getMaskView().value_or(Dims()),
                               sizes[1], sizes[2])))
    return emitOpError("needs a view for each tensor, which stays inside it");
  return success();
}

LogicalResult BlockProductOp::verify() {
  ArrayRef<int64_t> codes = shapeOf(getCodes()), scales = shapeOf(getScales());
  int64_t depth = shapeOf(getInput())[1], bits = getBits();
  if (!llvm::is_contained({2, 4, 8}, bits) || !dimsOf(getCodes()).isStatic() ||
      depth < 1 || scales[1] < 1 || depth % scales[1] != 0 ||
      depth / scales[1] % 16 != 0 || codes[0] % 2 != 0 ||
      codes != ArrayRef<int64_t>{scales[0], depth * bits / 32, kPanelWidth} ||
      scales[2] != kPanelWidth ||
      (getZeroPoints() && shapeOf(getZeroPoints()) != scales))
    return emitOpError(
        "needs codes, scales and zero points for whole blocks of its input");
  Dim channels = codes[0] * kPanelWidth;
  if (rankOf(*this) == 0 || dimsOf(*this).back() != channels ||
      dimsOf(*this).dropBack().product() != dimsOf(getInput())[0] ||
      (getBias() && dimsOf(getBias())[0] != channels))
    return emitOpError("needs a result and a bias for each row and channel");
  return success();
}

LogicalResult KernelOp::verify() {
  if (getBuffer() ? getOffset() || getOutput() : getOutput() && !getOffset())
    return emitOpError("lies either in a buffer, or at an offset in an output "
                       "or in scratch memory");
  return success();
}

LogicalResult KernelOp::verifyRegions() {
  if (!llvm::equal(getBody().getArgumentTypes(), getInputs().getTypes()))
    return emitOpError("needs an argument of each input's type");
  auto yield = dyn_cast<YieldOp>(getBody().front().back());
  if (!yield || yield.getOperandTypes() != (*this)->getResultTypes())
    return emitOpError("must end by yielding a value of its result type");
  KernelParts parts = getParts(*this);
  if (!parts.root && !parts.epilogue)
    return emitOpError("needs a root or an epilogue");
  return success();
}
