// Convolutions, matrix products, pools, resizes, and moves of blocks of pixels.

#include "Import/NNAPI/OpTable.h"
#include "nn/Builders/Blocks.h"
#include "nn/Builders/Quantization.h"
#include "nn/Builders/Reductions.h"
#include "nn/Builders/Windows.h"

#include <cfloat>

using namespace mlir;

namespace nn::nnapi {

/// A height and a width.
using Pair = std::array<int64_t, 2>;

namespace {
/// Reads a window's parameters in their order, which has widths first.
class WindowReader {
public:
  /// `first` is the position of the scheme, or of the four explicit amounts.
  WindowReader(Node &node, size_t first, bool isImplicit)
      : node(node), next(first) {
    if (isImplicit) {
      isSame = node.getInt(next++, "the padding scheme",
                           ANEURALNETWORKS_PADDING_SAME,
                           ANEURALNETWORKS_PADDING_VALID) ==
               ANEURALNETWORKS_PADDING_SAME;
    } else {
      for (int side : {2, 3, 0, 1})
        given[side] = node.getInt(next++, "the padding", 0);
    }
    strides = readPair("a stride");
  }

  Pair readPair(StringRef role) {
    int64_t width = node.getInt(next++, role, 1);
    return {node.getInt(next++, role, 1), width};
  }

  /// Above, below, left and right of an NHWC image.
  Dims getMargins(const Dims &image, Pair extents) const {
    if (!isSame)
      return given;
    return getSameMargins(image[1], extents[0], strides[0])
        .join(getSameMargins(image[2], extents[1], strides[1]));
  }

  Node &node;
  size_t next;
  bool isSame = false;
  Shape given{0, 0, 0, 0};
  Pair strides;
};
} // namespace

/// An integer one counts in steps of the input's scale times the weights'.
static Value getBias(Node &node, Dim channels) {
  const Operand &input = node.describeInput(0),
                &weights = node.describeInput(1);
  if (!node.expectShape(2, "the bias", {channels}) || !input.isQuantized())
    return node.input(2);
  auto scales = llvm::to_vector_of<double>(weights.channelScales);
  if (scales.empty())
    scales.push_back(weights.scale);
  for (double &scale : scales)
    scale = std::clamp<double>(scale * input.scale, FLT_MIN, FLT_MAX);
  return scaleIntegers(node, node.input(2), scales, 0);
}

/// The filter's shape, or nothing after an error.
static Shape getFilterShape(Node &node) {
  Dims shape = node.getShape(1);
  if (!node.require(shape.isStatic(), "the filter's shape cannot change from "
                                      "run to run, or from pass to pass"))
    return {};
  return shape.getStatic();
}

static Value getImage(Node &node, size_t layout, Dim channels) {
  Dims shape = node.getShape(0);
  shape[node.getFlag(layout) ? 1 : 3] = channels;
  node.expectShape(0, "the input", shape);
  return node.image(0, layout);
}

static LogicalResult buildConvolution(Node &node) {
  bool isDepthwise = node.operation.type == ANEURALNETWORKS_DEPTHWISE_CONV_2D;
  // A depth multiplier or a number of groups follows the strides.
  bool hasCount = node.operation.type != ANEURALNETWORKS_CONV_2D;
  size_t shortest = 7 + hasCount;
  WindowReader window(node, 3,
                      node.countInputs() == shortest || node.isFlag(shortest));
  StringRef role = isDepthwise ? "the depth multiplier" : "the group count";
  int64_t count = hasCount ? node.getInt(window.next++, role, 1) : 1;
  Activation activation = node.getActivation(window.next++);
  size_t layout = window.next++;
  Pair dilations =
      node.has(window.next) ? window.readPair("a dilation") : Pair{1, 1};
  Shape filter = getFilterShape(node);
  if (node.hasFailed())
    return failure();

  int64_t outputs = filter[isDepthwise ? 3 : 0];
  Dim perCount = node.divide(outputs, count, "the number of output channels");
  Value image =
      getImage(node, layout, isDepthwise ? perCount : filter[3] * count);
  Value weights = node.input(1), bias = getBias(node, outputs);
  if (node.hasFailed())
    return failure();
  Shape padding = padIfDynamic(
      node, image,
      window.getMargins(dimsOf(image), {(filter[1] - 1) * dilations[0] + 1,
                                        (filter[2] - 1) * dilations[1] + 1}));
  return node.yield(node.toLayout(
      isDepthwise
          ? node.make<DepthwiseConv2DOp>(image, weights, bias, window.strides,
                                         dilations, padding, activation)
          : node.make<Conv2DOp>(image, weights, bias, window.strides, dilations,
                                padding, activation),
      layout));
}

static LogicalResult buildTransposeConvolution(Node &node) {
  bool isImplicit = node.countInputs() == 9;
  WindowReader window(node, 3 + isImplicit, isImplicit);
  Activation activation = node.getActivation(window.next++);
  size_t layout = window.next;
  Shape filter = getFilterShape(node), padding = window.given, wanted;
  if (isImplicit && node.expectShape(3, "the output's shape", {4}))
    wanted = node.getInts(3, "the output's shape");
  if (node.hasFailed())
    return failure();
  for (int axis = 0; axis < 2 && window.isSame; ++axis) {
    int64_t size = wanted[axis + 1 + node.getFlag(layout)];
    if (!node.require(size > 0,
                      "the output cannot have shape " + formatList(wanted)))
      return failure();
    int64_t stride = window.strides[axis];
    int64_t total = (size - 1) / stride * stride + filter[axis + 1] - size;
    padding[2 * axis] = std::max<int64_t>(total, 0) / 2;
    padding[2 * axis + 1] = total - padding[2 * axis];
  }
  Value image = getImage(node, layout, filter[3]), weights = node.input(1);
  return node.yield(node.toLayout(
      node.make<TransposeConv2DOp>(image, weights, getBias(node, filter[0]),
                                   window.strides, padding, activation),
      layout));
}

static LogicalResult buildFullyConnected(Node &node) {
  Dims shape = node.getShape(0), weights = node.getShape(1);
  node.require(shape.size() >= 2, "the input must have rank 2 or more");
  Dim rows = shape.back() == weights[1]
                 ? shape.dropBack().product()
                 : node.divide(shape.product(), weights[1], "the input's size");
  Value x = node.input(0).reshape({rows, weights[1]}), matrix = node.input(1);
  Value bias = getBias(node, weights[0]);
  return node.yield(node.make<MatMulOp>(x, matrix, bias, /*transposeRhs=*/true,
                                        node.getActivation(3)));
}

static LogicalResult buildBatchMatMul(Node &node) {
  Dims first = node.getShape(0), second = node.getShape(1);
  int64_t rank = std::ssize(first);
  if (!node.require(rank >= 2 && std::ssize(second) == rank,
                    "the inputs must have one rank, of 2 or more"))
    return failure();
  bool turnsLhs = node.getFlag(2), turnsRhs = node.getFlag(3);
  second = first.dropBack(2).join(second.takeBack(2));
  second[rank - 2 + turnsRhs] = first[rank - 1 - turnsLhs];
  node.expectShape(1, "the second input", second);
  Shape turn = moveAxis(rank, rank - 1, rank - 2);
  Expr lhs = node.input(0), rhs = node.input(1);
  if (turnsLhs)
    lhs = lhs.transpose(turn);
  if (node.describeInput(0).type != ANEURALNETWORKS_TENSOR_INT32)
    return node.yield(
        node.make<MatMulOp>(lhs, rhs, Value(), turnsRhs, Activation::None));
  return node.yield(
      multiplyBySumming(node, lhs, turnsRhs ? rhs.transpose(turn) : rhs));
}

template <auto pool>
static LogicalResult buildPool(Node &node) {
  WindowReader window(node, 1, node.countInputs() <= 8);
  Pair size = window.readPair("the window's size");
  Activation activation = node.getActivation(window.next++);
  Value image = node.image(0, window.next);
  if (node.hasFailed())
    return failure();
  return node.yield(node.toLayout(
      pool(node, image,
           {size, window.strides, window.getMargins(dimsOf(image), size)},
           activation),
      window.next));
}

/// Input `index` is the new size, or a factor for `size`.
static Dim getResized(Node &node, size_t index, Dim size) {
  if (node.describeInput(index).type == ANEURALNETWORKS_INT32)
    return node.getDims(index, "the size", {}).front();
  Expr scaled = Expr::real(node, size) * node.getFloat(index, "the factor");
  return node.readDims(scaled.toIndex()).value_or(Dims{1}).front();
}

template <Interpolation interpolation>
static LogicalResult buildResize(Node &node) {
  bool alignsCorners = node.getFlag(4), isHalfPixel = node.getFlag(5);
  Value image = node.image(0, 3);
  if (!node.require(!alignsCorners || !isHalfPixel,
                    "align_corners and half_pixel_centers cannot both be set"))
    return failure();
  Sampling sampling = alignsCorners ? Sampling::AlignCorners
                      : isHalfPixel ? Sampling::HalfPixel
                                    : Sampling::Asymmetric;
  Dims size{getResized(node, 2, dimsOf(image)[1]),
            getResized(node, 1, dimsOf(image)[2])};
  return node.yield(node.toLayout(
      node.make<ResizeOp>(image, interpolation, sampling, size), 3));
}

static void checkSides(Node &node, Value image, ArrayRef<int64_t> block) {
  node.divide(dimsOf(image)[1], block[0], "the height");
  node.divide(dimsOf(image)[2], block[1], "the width");
}

template <bool isToDepth>
static LogicalResult buildDepthMove(Node &node) {
  int64_t block = node.getInt(1, "the block size", 1);
  Value image = node.image(0, 2);
  if (node.hasFailed())
    return failure();
  if (isToDepth)
    checkSides(node, image, {block, block});
  else
    node.divide(dimsOf(image)[3], block * block, "the depth");
  return node.yield(node.toLayout(
      (isToDepth ? moveSpaceToDepth : moveDepthToSpace)(node, image, block),
      2));
}

static Shape getBlock(Node &node) {
  node.expectShape(1, "the block shape", {2});
  Shape block = node.getInts(1, "the block shape");
  node.require(llvm::all_of(block, [](int64_t side) { return side > 0; }),
               "the block shape " + formatList(block) + " must be positive");
  return block;
}

static LogicalResult buildSpaceToBatch(Node &node) {
  Shape block = getBlock(node);
  Dims pads = node.getDims(2, "the paddings", {2, 2});
  Value padded = node.padWithZeros(node.image(0, 3), {0, pads[0], pads[2], 0},
                                   {0, pads[1], pads[3], 0});
  if (node.hasFailed())
    return failure();
  checkSides(node, padded, block);
  return node.yield(node.toLayout(moveSpaceToBatch(node, padded, block), 3));
}

static LogicalResult buildBatchToSpace(Node &node) {
  Shape block = getBlock(node);
  node.divide(node.getShape(0)[0], Dims(block).product(), "the batch");
  return node.yield(
      node.toLayout(moveBatchToSpace(node, node.image(0, 2), block), 2));
}

ArrayRef<OpEntry> getImageOps() {
  static const OpEntry ops[] = {
      {ANEURALNETWORKS_AVERAGE_POOL_2D, buildPool<poolAverages>},
      {ANEURALNETWORKS_BATCH_MATMUL, buildBatchMatMul},
      {ANEURALNETWORKS_BATCH_TO_SPACE_ND, buildBatchToSpace},
      {ANEURALNETWORKS_CONV_2D, buildConvolution},
      {ANEURALNETWORKS_DEPTHWISE_CONV_2D, buildConvolution},
      {ANEURALNETWORKS_DEPTH_TO_SPACE, buildDepthMove<false>},
      {ANEURALNETWORKS_FULLY_CONNECTED, buildFullyConnected},
      {ANEURALNETWORKS_GROUPED_CONV_2D, buildConvolution},
      {ANEURALNETWORKS_L2_POOL_2D, buildPool<poolNorms>},
      {ANEURALNETWORKS_MAX_POOL_2D, buildPool<poolMaxima>},
      {ANEURALNETWORKS_RESIZE_BILINEAR, buildResize<Interpolation::Linear>},
      {ANEURALNETWORKS_RESIZE_NEAREST_NEIGHBOR,
       buildResize<Interpolation::Nearest>},
      {ANEURALNETWORKS_SPACE_TO_BATCH_ND, buildSpaceToBatch},
      {ANEURALNETWORKS_SPACE_TO_DEPTH, buildDepthMove<true>},
      {ANEURALNETWORKS_TRANSPOSE_CONV_2D, buildTransposeConvolution},
  };
  return ops;
}

} // namespace nn::nnapi
