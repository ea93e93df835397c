// Convolutions, pools and resizes.

#include "Import/NNAPI/OpTable.h"
#include "nn/Builders/Quantization.h"
#include "nn/Builders/Reductions.h"
#include "nn/Builders/Windows.h"

#include "Bias.h"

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

ArrayRef<OpEntry> getImageOps() {
  static const OpEntry ops[] = {
      {ANEURALNETWORKS_AVERAGE_POOL_2D, buildPool<poolAverages>},
      {ANEURALNETWORKS_CONV_2D, buildConvolution},
      {ANEURALNETWORKS_DEPTHWISE_CONV_2D, buildConvolution},
      {ANEURALNETWORKS_GROUPED_CONV_2D, buildConvolution},
      {ANEURALNETWORKS_L2_POOL_2D, buildPool<poolNorms>},
      {ANEURALNETWORKS_MAX_POOL_2D, buildPool<poolMaxima>},
      {ANEURALNETWORKS_RESIZE_BILINEAR, buildResize<Interpolation::Linear>},
      {ANEURALNETWORKS_RESIZE_NEAREST_NEIGHBOR,
       buildResize<Interpolation::Nearest>},
      {ANEURALNETWORKS_TRANSPOSE_CONV_2D, buildTransposeConvolution},
  };
  return ops;
}

} // namespace nn::nnapi
