// MediaPipe's pair of pools. The first notes where in its window each maximum
// was, and the second puts it back there.

#include "Import/TFLite/OpTable.h"
#include "Import/TFLite/Ops/Utils/Window.h"
#include "nn/Builders/Indexing.h"
#include "nn/Builders/Movement.h"
#include "nn/Builders/Reductions.h"
#include "llvm/Support/Endian.h"

using namespace mlir;

namespace nn::tflite {

namespace {
struct PoolOptions {
  Window window;
  ActivationFunctionType activation;
};
} // namespace

/// The options are LiteRT's own structure for pools, as it lies in memory.
static FailureOr<PoolOptions> readPoolOptions(Node &node) {
  struct {
    llvm::support::little32_t padding, strideWidth, strideHeight, width, height,
        activation;
  } stored;
  if (failed(node.readCustomOptions(stored)))
    return failure();
  FailureOr<Padding> mode = Window::readCustomMode(node, stored.padding);
  if (failed(mode))
    return failure();
  Window window{*mode,
                {stored.height, stored.width},
                {stored.strideHeight, stored.strideWidth}};
  if (failed(window.check(node)) ||
      failed(node.checkRank(node.input(0), "the input", 4)))
    return failure();
  return PoolOptions{
      window, static_cast<ActivationFunctionType>(stored.activation.value())};
}

/// Where the places in the windows of `pooled` lie in `image`, as offsets in
/// its pixels. `places` counts row by row, and broadcasts to `pooled`'s shape.
static Value locatePlaces(Node &node, const Window &window, Value places,
                          ArrayRef<int64_t> pooled, ArrayRef<int64_t> image,
                          ArrayRef<int64_t> padding) {
  Value width = node.like(places, window.size[1]);
  SmallVector<Value> coordinates{node.make<DivOp>(places, width),
                                 node.make<RemOp>(places, width)};
  for (int axis : {0, 1}) {
    Value steps = node.iota(pooled[1 + axis], 1 + axis, 4);
    Value origins = node.make<SubOp>(
        node.make<MulOp>(steps, node.like(steps, window.strides[axis])),
        node.like(steps, padding[2 * axis]));
    coordinates[axis] = node.make<AddOp>(origins, coordinates[axis]);
  }
  return flattenCoordinates(node, coordinates, image.slice(1, 2));
}

static LogicalResult buildPoolWithArgmax(Node &node) {
  FailureOr<PoolOptions> options = readPoolOptions(node);
  if (failed(options))
    return failure();
  const Window &window = options->window;
  Value input = node.input(0);
  Shape padding = *window.getPadding(node, shapeOf(input));
  Value maxima =
      node.make<MaxPool2DOp>(input, window.size, window.strides, padding);
  Value padded =
      padOrCrop(node, input, {0, padding[0], padding[2], 0},
                {0, padding[1], padding[3], 0}, node.scalar(-INFINITY));
  int64_t area = window.size[0] * window.size[1];
  Value places = node.iota(area);
  if (node.hasFailed())
    return failure();

  ArrayRef<int64_t> pooled = shapeOf(maxima), image = shapeOf(padded);
  Value offsets =
      locatePlaces(node, window, places, pooled, image, Shape(4, 0));
  Value windows = node.make<GatherOp>(
      node.reshape(padded, {image[0], image[1] * image[2], 1, image[3]}),
      node.reshape(offsets, {1, pooled[1] * pooled[2], area, 1}), 1);
  Value best = node.convert(findExtreme(node, windows, Reduction::Max, 2),
                            node.getF32Type());
  // The indices are floats, and MediaPipe guards them against truncation.
  Value indices = node.make<AddOp>(best, node.scalar(0.1F));
  if (failed(node.yieldActivated(maxima, options->activation)))
    return failure();
  return node.yield({node.getResults()[0], node.reshape(indices, pooled)});
}

static LogicalResult buildUnpool(Node &node) {
  FailureOr<PoolOptions> options = readPoolOptions(node);
  Value input = node.input(0), places = node.input(1);
  ArrayRef<int64_t> pooled = shapeOf(input);
  if (failed(options) || failed(node.checkShape(places, "the indices", pooled)))
    return failure();
  if (!elementTypeOf(places).isF32())
    return node.error() << "the indices must be float32, as MediaPipe's are, "
                        << "not " << elementTypeOf(places);
  const Window &window = options->window;
  Shape image(pooled), padding(4, 0);
  for (int axis : {0, 1}) {
    image[1 + axis] *= window.size[axis];
    int64_t gap =
        std::max<int64_t>(window.strides[axis] - window.size[axis], 0);
    padding[2 * axis] = (pooled[1 + axis] - 1) * gap / 2;
  }
  Value zeros = fillLike(node, input, image, 0);
  if (!zeros)
    return failure();
  Value offsets =
      locatePlaces(node, window, node.convert(places, node.getI32Type()),
                   pooled, image, padding);
  Shape rows{pooled[0], pooled[1] * pooled[2], pooled[3]};
  Value result = node.make<ScatterOp>(
      node.reshape(zeros, {image[0], image[1] * image[2], image[3]}),
      node.reshape(offsets, rows), node.reshape(input, rows), 1,
      ReductionAttr());
  return node.yield(node.reshape(result, image));
}

ArrayRef<OpEntry> getUnpoolingOps() {
  constexpr StringLiteral custom = "MediaPipe's custom op";
  static const OpEntry ops[] = {
      {"MaxPoolingWithArgmax2D",
       {1, 1, 2},
       buildPoolWithArgmax,
       custom,
       Takes::StaticShapes},
      {"MaxUnpooling2D", {2}, buildUnpool, custom, Takes::StaticShapes},
  };
  return ops;
}

} // namespace nn::tflite
