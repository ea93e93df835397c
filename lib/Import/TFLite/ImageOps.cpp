// Pools and resizes.

#include "OpTable.h"
#include "Window.h"

#include "nn/Dialect/Decompose.h"

using namespace mlir;

namespace nn::tflite {

static Window getWindow(const Pool2DOptions &options) {
  return {options.padding(),
          {options.filter_height(), options.filter_width()},
          {options.stride_h(), options.stride_w()}};
}

static FailureOr<Dims> getPoolMargins(Node &node, const Window &window) {
  if (failed(node.checkRank(node.input(0), "the input", 4)))
    return failure();
  return window.getMargins(node, dimsOf(node.input(0)));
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

template <auto pool>
static LogicalResult buildPool(Node &node) {
  const auto &options = node.options<Pool2DOptions>();
  Window window = getWindow(options);
  FailureOr<Dims> margins = getPoolMargins(node, window);
  if (failed(margins))
    return failure();
  return node.yieldFused(
      options.fused_activation_function(), [&](Activation activation) {
        return throughFloat(node, [&](Value input) {
          return pool(node, input, {window.size, window.strides, *margins},
                      activation);
        });
      });
}

static LogicalResult buildL2Pool(Node &node) {
  const auto &options = node.options<Pool2DOptions>();
  Window window = getWindow(options);
  FailureOr<Dims> margins = getPoolMargins(node, window);
  if (failed(margins))
    return failure();
  Value squares = node.make<MulOp>(node.input(0), node.input(0));
  Value mean = poolAverages(
      node, squares, {window.size, window.strides, *margins}, Activation::None);
  return node.yieldActivated(node.make<SqrtOp>(mean),
                             options.fused_activation_function());
}

template <Interpolation interpolation, typename Options>
static LogicalResult buildResize(Node &node) {
  const auto &options = node.options<Options>();
  if (options.align_corners() && options.half_pixel_centers())
    return node.error()
           << "align_corners and half_pixel_centers cannot both be set";
  Sampling sampling = options.align_corners()        ? Sampling::AlignCorners
                      : options.half_pixel_centers() ? Sampling::HalfPixel
                                                     : Sampling::Asymmetric;
  FailureOr<Dims> size = node.getDims(1, "the size", 2);
  if (failed(size))
    return failure();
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
