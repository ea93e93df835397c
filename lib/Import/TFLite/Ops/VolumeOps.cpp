// Convolutions of NDHWC volumes. Each slice of the result is a 2-D convolution
// of the slices in its window, stacked as channels.

#include "Import/TFLite/OpTable.h"
#include "Import/TFLite/Ops/Utils/Window.h"
#include "nn/Builders/Movement.h"

using namespace mlir;

namespace nn::tflite {

namespace {
/// A 3-D window: the depth, as the height of one 2-D window, and the rest.
struct VolumeWindow {
  Window depth, image;
};
} // namespace

static FailureOr<VolumeWindow> readWindow(Node &node, Value input,
                                          Value filter) {
  auto options = node.options<Conv3DOptions>();
  if (failed(node.checkRank(input, "the input", 5)) ||
      failed(node.checkRank(filter, "the filter", 5)))
    return failure();
  ArrayRef<int64_t> size = shapeOf(filter);
  VolumeWindow window{
      {NN_OPTION(options, padding),
       {size[0], 1},
       {NN_OPTION(options, stride_d), 1},
       {NN_OPTION(options, dilation_d_factor), 1}},
      {NN_OPTION(options, padding),
       {size[1], size[2]},
       {NN_OPTION(options, stride_h), NN_OPTION(options, stride_w)},
       {NN_OPTION(options, dilation_h_factor),
        NN_OPTION(options, dilation_w_factor)}}};
  if (failed(window.depth.check(node)) || failed(window.image.check(node)))
    return failure();
  return window;
}

/// `start + row * rowStep + column * columnStep`
static Value makeGrid(Node &node, int64_t start, int64_t rows, int64_t rowStep,
                      int64_t columns, int64_t columnStep) {
  auto scale = [&](Value steps, int64_t factor) {
    return node.make<MulOp>(steps, node.like(steps, factor));
  };
  Value grid = scale(node.iota(rows, 0, 2), rowStep);
  grid = node.make<AddOp>(grid, scale(node.iota(columns), columnStep));
  return node.make<AddOp>(grid, node.like(grid, start));
}

/// An image for each row of `slices`, with the slices that it names as its
/// channels. One that is out of range is zero.
static Value stackSlices(Node &node, Value volume, Value slices) {
  if (node.hasFailed())
    return {};
  ArrayRef<int64_t> shape = shapeOf(volume);
  int64_t images = shapeOf(slices)[0], taps = shapeOf(slices)[1];
  Value pixels = node.reshape(
      volume, {shape[0], shape[1], shape[2] * shape[3], 1, shape[4]});
  Value stacked = node.make<GatherOp>(
      pixels, node.reshape(slices, {1, images, 1, taps, 1}), 1);
  return node.reshape(stacked,
                      {shape[0] * images, shape[2], shape[3], taps * shape[4]});
}

/// `outputAxis` and `inputAxis` are the filter's axes of channels.
static Value stackFilter(Node &node, Value filter, int64_t outputAxis,
                         int64_t inputAxis) {
  ArrayRef<int64_t> shape = shapeOf(filter);
  return node.reshape(
      node.transpose(filter, {outputAxis, 1, 2, 0, inputAxis}),
      {shape[outputAxis], shape[1], shape[2], shape[0] * shape[inputAxis]});
}

static LogicalResult yieldVolume(Node &node, int64_t batch, int64_t depth,
                                 function_ref<Value(Activation)> convolve) {
  return node.yieldFused(
      NN_OPTION(node.options<Conv3DOptions>(), fused_activation_function),
      [&](Activation activation) -> Value {
        Value images = convolve(activation);
        if (!images)
          return {};
        ArrayRef<int64_t> shape = shapeOf(images);
        return node.reshape(images,
                            {batch, depth, shape[1], shape[2], shape[3]});
      });
}

static LogicalResult buildConv3D(Node &node) {
  Value input = node.input(0), filter = node.input(1);
  FailureOr<VolumeWindow> window = readWindow(node, input, filter);
  if (failed(window) ||
      failed(node.checkShape(filter, "the filter",
                             {shapeOf(filter)[0], shapeOf(filter)[1],
                              shapeOf(filter)[2], shapeOf(input)[4],
                              shapeOf(filter)[4]})))
    return failure();
  ArrayRef<int64_t> shape = shapeOf(input);
  const auto &[deep, flat] = *window;
  Shape margins = *deep.getPadding(node, shape);
  int64_t extent = (deep.size[0] - 1) * deep.dilations[0] + 1;
  int64_t padded = shape[1] + margins[0] + margins[1];
  if (extent > padded)
    return node.error() << "the window spans " << extent
                        << " slices, but the input has only " << padded;
  int64_t depth = (padded - extent) / deep.strides[0] + 1;
  Value images = stackSlices(node, input,
                             makeGrid(node, -margins[0], depth, deep.strides[0],
                                      deep.size[0], deep.dilations[0]));
  Value weights = stackFilter(node, filter, 4, 3);
  return yieldVolume(node, shape[0], depth, [&](Activation activation) {
    return node.make<Conv2DOp>(
        images, weights, node.input(2), flat.strides, flat.dilations,
        *flat.getPadding(node, shape.drop_front()), activation);
  });
}

static LogicalResult buildConv3DTranspose(Node &node) {
  Value filter = node.input(1), input = node.input(2);
  FailureOr<Shape> shape = node.getInts(0, "the result's shape", 5);
  if (failed(shape) ||
      failed(node.checkAtLeast(*shape, "the result's shape", 0)))
    return failure();
  FailureOr<VolumeWindow> window = readWindow(node, input, filter);
  if (failed(window))
    return failure();
  if (shape->front() != shapeOf(input)[0] ||
      shape->back() != shapeOf(filter)[3] ||
      shapeOf(input)[4] != shapeOf(filter)[4])
    return node.error() << "the input " << formatList(shapeOf(input))
                        << " and the filter " << formatList(shapeOf(filter))
                        << " cannot give the shape " << formatList(*shape);

  // A tap reaches a slice of the input only where the stride divides evenly.
  const auto &[deep, flat] = *window;
  int64_t depth = (*shape)[1];
  Value reach = makeGrid(node, deep.getPadding(node, *shape)->front(), depth, 1,
                         deep.size[0], -deep.dilations[0]);
  Value stride = node.like(reach, deep.strides[0]);
  Value rest = node.make<RemOp>(reach, stride);
  Value isEven = node.compare(rest, Comparison::Equal, node.like(rest, 0));
  Value slices = node.make<DivOp>(reach, stride);
  Value images = stackSlices(node, input,
                             node.select(isEven, slices, node.like(rest, -1)));
  Value weights = dilate(node, stackFilter(node, filter, 3, 4),
                         {1, flat.dilations[0], flat.dilations[1], 1}, Value());
  if (node.hasFailed())
    return failure();

  Shape padding = *flat.getPadding(node, ArrayRef(*shape).drop_front());
  for (int axis : {0, 1}) {
    int64_t full = (shapeOf(images)[1 + axis] - 1) * flat.strides[axis] +
                   shapeOf(weights)[1 + axis];
    padding[2 * axis + 1] = full - padding[2 * axis] - (*shape)[2 + axis];
  }
  return yieldVolume(node, shape->front(), depth, [&](Activation activation) {
    return node.make<TransposeConv2DOp>(images, weights, node.input(3),
                                        flat.strides, padding, activation);
  });
}

ArrayRef<OpEntry> getVolumeOps() {
  static const OpEntry ops[] = {
      {"CONV_3D", {2, 3}, buildConv3D, "", Takes::StaticShapes},
      {"CONV_3D_TRANSPOSE",
       {3, 4},
       buildConv3DTranspose,
       "",
       Takes::StaticShapes},
  };
  return ops;
}

} // namespace nn::tflite
