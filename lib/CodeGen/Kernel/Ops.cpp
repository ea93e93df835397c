#include "nn/CodeGen/Kernel/Ops.h"

#include "mlir/IR/Builders.h"
#include "nn/Dialect/IR/Ops.h"

#include "Window.h"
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

/// Checks what both window ops have, for a filter of `taps` rows and columns.
template <typename Op>
static LogicalResult verifyWindow(Op op, std::array<int64_t, 2> taps) {
  auto isPositive = [](int64_t value) { return value > 0; };
  if (!llvm::all_of(
          llvm::concat<const int64_t>(op.getStrides(), op.getDilations(), taps),
          isPositive) ||
      std::ranges::min(op.getPadding()) < 0)
    return op.emitOpError("needs strides, dilations and a static filter size "
                          "above 0, and no negative padding");
  Type input = elementTypeOf(op.getInput()),
       weights = elementTypeOf(op.getWeights()), sum = elementTypeOf(op);
  bool isExact =
      input.isInteger(16) && weights.isInteger() && sum.isInteger(32);
  if (!isExact && !(sum.isFloat() && input == sum && weights == sum))
    return op.emitOpError() << "cannot multiply " << input << " by " << weights
                            << " into " << sum;
  SizeRules rules;
  Dims result = dimsOf(op);
  Dim pixels = dimsOf(op.getInput())[0] *
               WindowAxis::of(op, 0, taps[0]).getOutputSize() *
               WindowAxis::of(op, 1, taps[1]).getOutputSize();
  if (result.empty() || !rules.equal(result.dropBack().product(), pixels))
    return op.emitOpError()
           << "gives " << pixels.str() << " pixels, which shape "
           << formatList(result) << " does not hold";
  if (Value bias = op.getBias();
      bias && (elementTypeOf(bias) != sum ||
               !rules.equal(dimsOf(bias)[0], result.back())))
    return op.emitOpError(
        "needs a bias of the result's type, with an element for each channel");
  return success();
}

LogicalResult ConvOp::verify() {
  ArrayRef<int64_t> shape = shapeOf(getWeights());
  if (failed(verifyWindow(*this, {shape[3], shape[4]})))
    return failure();
  Dims packed = dimsOf(getWeights());
  SizeRules rules;
  if (shape[6] != kPanelWidth ||
      !rules.broadcastsTo(packed[0], dimsOf(getInput())[0]) ||
      shape[7] != (elementTypeOf(*this).isFloat() ? 1 : 2) ||
      !rules.atMost(dimsOf(*this).back(),
                    packed[1] * packed[2] * kPanelWidth) ||
      !rules.atMost(dimsOf(getInput())[3], packed[1] * packed[5] * packed[7]))
    return emitOpError() << "weights of shape " << formatList(packed)
                         << " are not packed for its input and result";
  return success();
}

LogicalResult DepthwiseOp::verify() {
  ArrayRef<int64_t> shape = shapeOf(getWeights());
  if (failed(verifyWindow(*this, {shape[1], shape[2]})))
    return failure();
  SizeRules rules;
  Dim channels = dimsOf(getInput())[3];
  if (shape[0] != 1 || !rules.equal(dimsOf(getWeights())[3], channels) ||
      !rules.equal(dimsOf(*this).back(), channels))
    return emitOpError("needs one filter and one output for each channel");
  return success();
}

Dims WinogradInputOp::getGrid() {
  Dims image = dimsOf(getInput());
  auto count = [&](int axis) {
    return ceilDiv(image[1 + axis] + getPadding()[2 * axis] +
                       getPadding()[2 * axis + 1] - 2,
                   getTile());
  };
  return {image[0], count(0), count(1)};
}

Dims WinogradOutputOp::getGrid() {
  Dims image = dimsOf(getResult());
  return {image[0], ceilDiv(image[1], getTile()), ceilDiv(image[2], getTile())};
}

Dim WinogradInputOp::getStripSquares() {
  return dimsOf(*this).dropBack().product();
}

Dim WinogradOutputOp::getStripSquares() {
  return dimsOf(getInput()).dropBack().product();
}

static LogicalResult verifySquares(Operation *op, Value squares, Value image,
                                   int64_t tile) {
  int64_t channels = shapeOf(image)[3];
  if (ShapedType::isStatic(channels) &&
      shapeOf(squares)[3] == (tile + 2) * (tile + 2) * channels)
    return success();
  return op->emitOpError() << "shape " << formatList(dimsOf(squares))
                           << " does not hold squares of tile " << tile
                           << " of an image of shape "
                           << formatList(dimsOf(image));
}

LogicalResult WinogradInputOp::verify() {
  return verifySquares(*this, *this, getInput(), getTile());
}

LogicalResult WinogradOutputOp::verify() {
  if (getNumOperands() != 1 &&
      (getNumOperands() != 3 ||
       dimsOf(getFilter()) !=
           Dims{3, 3, dimsOf(getImage())[3], dimsOf(*this)[3]}))
    return emitOpError(
        "needs both an image and a 3x3 filter for it, or neither");
  return verifySquares(*this, getInput(), *this, getTile());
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
