// Convolutions and matrix products.

#include "Import/TFLite/OpTable.h"
#include "Import/TFLite/Ops/Utils/Product.h"
#include "Import/TFLite/Ops/Utils/Window.h"
#include "nn/Builders/Movement.h"
#include "nn/Builders/Windows.h"
#include "llvm/Support/Endian.h"

using namespace mlir;

namespace nn::tflite {

/// The image, with static channels, or null after an error.
static Value getImage(Node &node, size_t index, Value filter) {
  if (failed(node.checkRank(node.input(index), "the input", 4)) ||
      failed(node.checkRank(filter, "the filter", 4)) ||
      failed(node.checkStatic(filter, "the filter")))
    return {};
  return node.fixAxis(index, 3, shapeOf(filter)[3]);
}

static std::array<int64_t, 2> getKernelSize(Value filter) {
  return {shapeOf(filter)[1], shapeOf(filter)[2]};
}

template <typename Op, typename Table>
static LogicalResult buildConvolution(Node &node) {
  auto options = node.options<Table>();
  Value filter = node.input(1), input = getImage(node, 0, filter);
  if (!input)
    return failure();
  Window window{NN_OPTION(options, padding),
                getKernelSize(filter),
                {NN_OPTION(options, stride_h), NN_OPTION(options, stride_w)},
                {NN_OPTION(options, dilation_h_factor),
                 NN_OPTION(options, dilation_w_factor)}};
  FailureOr<Dims> margins = window.getMargins(node, dimsOf(input));
  if (failed(margins))
    return failure();
  Shape padding = padIfDynamic(node, input, *margins);
  // Only a plain convolution with one scale for its filter is symmetric.
  const QuantizationParameters *scales = node.getStoredInput(1).quantization();
  bool isAsymmetric =
      !std::is_same_v<Op, Conv2DOp> || (scales && sizeOf(scales->scale()) > 1);
  return yieldProduct(
      node, {.input = 0, .weights = 1, .bias = 2, .isAsymmetric = isAsymmetric},
      input, NN_OPTION(options, fused_activation_function),
      [&](Value x, Value w, Value bias, Activation activation) {
        return node.make<Op>(x, w, bias, window.strides, window.dilations,
                             padding, activation);
      });
}

/// `window` is that of the convolution from the result, of `shape`, back to
/// the input.
static LogicalResult yieldTransposed(Node &node, const Product &product,
                                     const Window &window, const Dims &shape,
                                     ActivationFunctionType function) {
  Value input = node.input(product.input);
  FailureOr<Dims> margins = window.getMargins(node, shape);
  if (failed(margins))
    return failure();
  Dims padding = *margins;
  for (int axis : {0, 1}) {
    Dim full = (dimsOf(input)[axis + 1] - 1) * window.strides[axis] +
               window.size[axis];
    padding[2 * axis + 1] = full - padding[2 * axis] - shape[axis + 1];
  }
  // Where it is dynamic, the result is cut from the largest that can be meant.
  Shape fixed = padding.isStatic()
                    ? padding.getStatic()
                    : Shape{0, 1 - window.strides[0], 0, 1 - window.strides[1]};
  if (failed(yieldProduct(
          node, product, input, function,
          [&](Value x, Value w, Value bias, Activation activation) {
            return node.make<TransposeConv2DOp>(x, w, bias, window.strides,
                                                fixed, activation);
          })))
    return failure();
  if (padding.isStatic())
    return success();
  Value whole = node.getResults().front();
  return node.yield(
      node.slice(whole, {0, padding[0], padding[2], 0},
                 {dimsOf(whole)[0], shape[1], shape[2], dimsOf(whole)[3]}));
}

static LogicalResult buildTransposeConv(Node &node) {
  auto options = node.options<TransposeConvOptions>();
  Value filter = node.input(1), input = getImage(node, 2, filter);
  if (!input)
    return failure();
  FailureOr<Dims> shape = node.getDims(0, "the result's shape", 4);
  if (failed(shape) ||
      failed(node.requireSizes(*shape, "the result's shape")) ||
      failed(node.requireEqual(
          {shape->front(), shape->back()},
          {dimsOf(input)[0], dimsOf(filter)[0]},
          "the input " + formatList(dimsOf(input)) + " and the filter " +
              formatList(dimsOf(filter)) + " cannot give the shape " +
              formatList(*shape))))
    return failure();
  Window window{NN_OPTION(options, padding),
                getKernelSize(filter),
                {NN_OPTION(options, stride_h), NN_OPTION(options, stride_w)}};
  return yieldTransposed(
      node, {.input = 2, .weights = 1, .bias = 3, .isAsymmetric = true}, window,
      *shape, NN_OPTION(options, fused_activation_function));
}

/// Several sizes convolve to the input's. This is the stored one if it is among
/// them, and else the usual one.
static Dims chooseTransposedShape(Value input, const Window &window,
                                  ArrayRef<int64_t> stored) {
  Dims shape = dimsOf(input);
  for (int axis : {0, 1}) {
    Dim &size = shape[axis + 1], stride = window.strides[axis];
    bool isSame = window.mode == Padding::SAME;
    Dim least = (size - 1) * stride + (isSame ? 1 : window.size[axis]);
    Dim most = least + stride - 1;
    size = isSame ? most : least;
    if (stored.size() == 4 && isAlwaysAtMost(least, stored[axis + 1]) &&
        isAlwaysAtMost(stored[axis + 1], most))
      size = stored[axis + 1];
  }
  return shape;
}

static LogicalResult buildMediaPipeTransposeConv(Node &node) {
  struct {
    llvm::support::little32_t padding, strideWidth, strideHeight;
  } options;
  // Later versions of MediaPipe append fields.
  if (failed(node.readCustomOptions(options)))
    return failure();
  FailureOr<Padding> mode = Window::readCustomMode(node, options.padding);
  if (failed(mode))
    return failure();

  Value filter = node.input(1), input = getImage(node, 0, filter);
  if (!input)
    return failure();
  Window window{*mode,
                getKernelSize(filter),
                {options.strideHeight, options.strideWidth}};
  if (failed(window.check(node)))
    return failure();
  Dims shape = chooseTransposedShape(input, window,
                                     toList(node.getStoredResult(0).shape()));
  return yieldTransposed(
      node, {.input = 0, .weights = 1, .bias = 2, .isAsymmetric = true}, window,
      shape, ActivationFunctionType::NONE);
}

static LogicalResult buildFullyConnected(Node &node) {
  auto options = node.options<FullyConnectedOptions>();
  if (NN_OPTION(options, weights_format) !=
      FullyConnectedOptionsWeightsFormat::DEFAULT)
    return node.error() << "shuffled weights are not supported";
  Value input = node.input(0), weights = node.input(1);
  if (failed(node.checkRank(weights, "the weight matrix", 2)))
    return failure();
  Dims shape = dimsOf(input);
  Dim depth = dimsOf(weights)[1], rows = floorDiv(shape.product(), depth);
  std::string mismatch = "the input " + formatList(shape) +
                         " is not made of rows of " + depth.str() +
                         " elements, as the weights " +
                         formatList(dimsOf(weights)) + " need";
  if (shape.empty() || depth == 0)
    return node.error() << mismatch;
  if (NN_OPTION(options, keep_num_dims))
    rows = shape.dropBack().product();
  if (failed(
          NN_OPTION(options, keep_num_dims)
              ? node.requireEqual({shape.back()}, {depth}, mismatch)
              : node.requireEqual({shape.product()}, {rows * depth}, mismatch)))
    return failure();
  if (!NN_OPTION(options, keep_num_dims))
    shape = {rows, depth};
  shape.back() = dimsOf(weights)[0];

  Product product{.input = 0,
                  .weights = 1,
                  .bias = 2,
                  .isAsymmetric =
                      NN_OPTION(options, asymmetric_quantize_inputs)};
  if (failed(yieldProduct(
          node, product, node.reshape(input, {rows, depth}),
          NN_OPTION(options, fused_activation_function),
          [&](Value x, Value w, Value bias, Activation activation) {
            return node.make<MatMulOp>(x, w, bias, /*transposeRhs=*/true,
                                       activation);
          })))
    return failure();
  return node.yield(node.reshape(node.getResults().front(), shape));
}

static LogicalResult buildBatchMatMul(Node &node) {
  auto options = node.options<BatchMatMulOptions>();
  Product product{.input = 0,
                  .weights = 1,
                  .bias = 2,
                  .isAsymmetric =
                      NN_OPTION(options, asymmetric_quantize_inputs),
                  .outerAxes = std::max<int64_t>(rankOf(node.input(0)) - 1, 0)};
  // An int32 result is the sums of the stored bytes' products, with no scales.
  bool isRaw = node.getStoredResult(0).type() == TensorType::INT32 &&
               node.getStoredInput(0).type() == TensorType::INT8 &&
               node.getStoredInput(1).type() == TensorType::INT8;
  Value lhs = isRaw ? node.rawInput(0) : node.input(0);
  // nn.matmul reports a rank that is too low.
  if (NN_OPTION(options, adj_x) && rankOf(lhs) >= 2)
    lhs = withAxisMoved(node, lhs, rankOf(lhs) - 1, rankOf(lhs) - 2);
  if (isRaw) {
    lhs = node.makeAs<CastOp>(node.getI16Type(), lhs);
    return node.yield(node.makeAs<MatMulOp>(
        node.getI32Type(), lhs, node.rawInput(1),
        /*bias=*/Value(), NN_OPTION(options, adj_y), Activation::None));
  }
  return yieldProduct(node, product, lhs, ActivationFunctionType::NONE,
                      [&](Value x, Value w, Value bias, Activation activation) {
                        return node.make<MatMulOp>(
                            x, w, bias, NN_OPTION(options, adj_y), activation);
                      });
}

ArrayRef<OpEntry> getContractionOps() {
  static const OpEntry ops[] = {
      {"BATCH_MATMUL", {2}, buildBatchMatMul},
      {"CONV_2D",
       {2, 3},
       buildConvolution<Conv2DOp, Conv2DOptions>,
       "Grouped too"},
      {"Convolution2DTransposeBias",
       {3},
       buildMediaPipeTransposeConv,
       "MediaPipe's custom op"},
      {"DEPTHWISE_CONV_2D",
       {2, 3},
       buildConvolution<DepthwiseConv2DOp, DepthwiseConv2DOptions>},
      {"FULLY_CONNECTED", {2, 3}, buildFullyConnected, "No shuffled weights"},
      {"TRANSPOSE_CONV", {3, 4}, buildTransposeConv},
  };
  return ops;
}

} // namespace nn::tflite
