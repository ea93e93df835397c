// Pools and resizes.

#include "Import/TFLite/OpTable.h"
#include "Import/TFLite/Ops/Utils/Window.h"
#include "nn/Builders/Expr.h"
#include "nn/Builders/Indexing.h"
#include "nn/Builders/Numeric.h"
#include "nn/Builders/Windows.h"

using namespace mlir;

namespace nn::tflite {

static FailureOr<PoolWindow>
readPoolWindow(Node &node, const Options<Pool2DOptions> &options) {
  Window window{
      NN_OPTION(options, padding),
      {NN_OPTION(options, filter_height), NN_OPTION(options, filter_width)},
      {NN_OPTION(options, stride_h), NN_OPTION(options, stride_w)}};
  if (failed(node.checkRank(node.input(0), "the input", 4)))
    return failure();
  FailureOr<Dims> margins = window.getMargins(node, dimsOf(node.input(0)));
  if (failed(margins))
    return failure();
  return PoolWindow{window.size, window.strides, *margins};
}

/// `build` of the input. Integers with no scale go through float32, and halves
/// round away from zero on the way back.
static Value throughFloat(Node &node, function_ref<Value(Value)> build) {
  Type element = elementTypeOf(node.input(0));
  if (!element.isInteger())
    return build(node.input(0));
  Value real = build(node.convert(node.input(0), node.getF32Type()));
  Value half = node.make<MulOp>(signOf(node, real), node.scalar(0.5));
  return node.convert(node.make<AddOp>(real, half), element);
}

static LogicalResult
yieldPool(Node &node,
          function_ref<Value(const PoolWindow &, Activation)> build) {
  auto options = node.options<Pool2DOptions>();
  FailureOr<PoolWindow> window = readPoolWindow(node, options);
  if (failed(window))
    return failure();
  return node.yieldFused(
      NN_OPTION(options, fused_activation_function),
      [&](Activation activation) { return build(*window, activation); });
}

template <auto pool>
static LogicalResult buildPool(Node &node) {
  return yieldPool(node, [&](const PoolWindow &window, Activation activation) {
    return throughFloat(node, [&](Value input) {
      return pool(node, input, window, activation);
    });
  });
}

static LogicalResult buildL2Pool(Node &node) {
  return yieldPool(node, [&](const PoolWindow &window, Activation activation) {
    return poolNorms(node, node.input(0), window, activation);
  });
}

/// With both of its flags, a pixel's centre is scaled as the corners are, and
/// then rounded.
static Value pickNearestPixels(Node &node, Expr image, const Dims &size) {
  for (int64_t axis : {1, 2}) {
    Dim from = dimsOf(node.input(0))[axis], to = size[axis - 1],
        corner = lessFlag(1, to);
    Expr centres = (Expr(node, node.iota(to)).toReal() + 0.5) *
                   (Expr::real(node, from - corner) / (to - corner));
    Expr whole = centres.apply<FloorOp>();
    Expr nearest = whole.toIndex() + (centres - whole >= 0.5).toIndex();
    image = image.with(take(node, image, nearest.min(from - 1), axis));
  }
  return image;
}

template <Interpolation interpolation, typename Table>
static LogicalResult buildResize(Node &node) {
  auto options = node.options<Table>();
  bool alignsCorners = NN_OPTION(options, align_corners),
       usesCentres = NN_OPTION(options, half_pixel_centers);
  FailureOr<Dims> size = node.getDims(1, "the size", 2);
  if (failed(size) || failed(node.checkRank(node.input(0), "the input", 4)))
    return failure();
  if (alignsCorners && usesCentres) {
    if (interpolation == Interpolation::Linear)
      return node.error()
             << "align_corners and half_pixel_centers cannot both be set";
    return node.yield(pickNearestPixels(node, {node, node.input(0)}, *size));
  }
  Sampling sampling = alignsCorners ? Sampling::AlignCorners
                      : usesCentres ? Sampling::HalfPixel
                                    : Sampling::Asymmetric;
  auto resize = [&](Value input) {
    return node.make<ResizeOp>(input, interpolation, sampling, *size);
  };
  return node.yield(interpolation == Interpolation::Linear
                        ? throughFloat(node, resize)
                        : resize(node.input(0)));
}

ArrayRef<OpEntry> getImageOps() {
  static const OpEntry ops[] = {
      {"AVERAGE_POOL_2D", {1}, buildPool<poolAverages>},
      {"L2_POOL_2D", {1}, buildL2Pool},
      {"MAX_POOL_2D", {1}, buildPool<poolMaxima>},
      {"RESIZE_BILINEAR",
       {2},
       buildResize<Interpolation::Linear, ResizeBilinearOptions>},
      {"RESIZE_NEAREST_NEIGHBOR",
       {2},
       buildResize<Interpolation::Nearest, ResizeNearestNeighborOptions>},
  };
  return ops;
}

} // namespace nn::tflite
