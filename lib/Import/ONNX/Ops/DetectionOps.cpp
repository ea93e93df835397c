#include "Import/ONNX/OpTable.h"
#include "Import/ONNX/Ops/Utils/Window.h"
#include "nn/Builders/ControlFlow.h"
#include "nn/Builders/Detection.h"
#include "nn/Builders/Indexing.h"

using namespace mlir;

namespace nn::onnx {

/// Each box as its least corner and then its greatest.
static Expr readCorners(Expr boxes, bool areCentred) {
  Expr first = boxes.slice(2, 0, 2), second = boxes.slice(2, 2, 2);
  if (areCentred)
    std::tie(first, second) =
        std::pair(first - second * 0.5, first + second * 0.5);
  return orderCorners(first, second);
}

/// [batch, classes, count], with -1 where too few boxes are left.
static Value suppressInEachImage(Node &node, Value boxes, Value scores,
                                 Dim count) {
  auto getThreshold = [&](size_t index, float otherwise) {
    return node.input(index) ? node.reshape(node.input(index), {})
                             : node.scalar(otherwise);
  };
  Value maxOverlap = getThreshold(3, 0), minScore = getThreshold(4, -INFINITY);
  auto suppress = [&](GraphBuilder &b, Dim image) {
    Value ownBoxes = Expr(b, boxes).at(0, image);
    return b.makeAs<NonMaxSuppressionOp>(b.getI32Type(), ownBoxes,
                                         Expr(b, scores).at(0, image), minScore,
                                         maxOverlap, Value(), count);
  };
  Dim batch = dimsOf(scores)[0];
  if (batch == 1 || node.hasFailed())
    return suppress(node, 0);
  FailureOr<Values> all = buildCountedLoop(
      node, batch, {},
      [&](GraphBuilder &b, Dim image, ValueRange) -> FailureOr<Iteration> {
        Value chosen = suppress(b, image);
        return chosen ? Iteration{{}, {}, {chosen}} : FailureOr<Iteration>();
      });
  return succeeded(all) ? all->front() : Value();
}

static LogicalResult buildNonMaxSuppression(Node &node) {
  Value scores = node.input(1);
  FailureOr<Dim> limit = node.input(2)
                             ? node.readScalar(2, "max_output_boxes_per_class")
                             : FailureOr<Dim>(Dim(0));
  if (failed(limit) || failed(node.checkRank(scores, "the scores", 3)))
    return failure();
  Dims shape = dimsOf(scores);
  Dim count = clampDim(*limit, 0, shape[2]);
  Expr boxes(node, node.withShape(node.input(0), "the boxes",
                                  {shape[0], shape[2], 4}));
  Expr chosen(node,
              suppressInEachImage(
                  node, readCorners(boxes, node.getFlag("center_point_box")),
                  scores, count));
  if (!chosen)
    return failure();
  chosen = chosen.reshape({shape[0] * shape[1] * count});
  Expr places = Expr(node, findTrue(node, chosen >= 0)).expand(1),
       rows = places / count;
  Value triples = node.concat(
      {rows / shape[1], rows % shape[1], take(node, chosen, places, 0)}, 1);
  return node.yield(node.convert(triples, node.getI64Type()));
}

static LogicalResult buildRoiAlign(Node &node) {
  Shape bins{node.getInt("output_height", 1), node.getInt("output_width", 1)};
  bool takesMaximum = node.getChoice("mode", {"avg", "max"}) == "max";
  bool isHalfPixel =
      (node.getOpset() >= 16 || node.has("coordinate_transformation_mode")) &&
      node.getChoice("coordinate_transformation_mode",
                     {"half_pixel", "output_half_pixel"}) == "half_pixel";
  if (failed(node.checkRank(node.input(0), "the input", 4)) ||
      failed(node.checkRank(node.input(1), "the regions", 2)) ||
      failed(node.checkAtLeast(bins, "the output's size", 1)))
    return failure();
  Dim regions = dimsOf(node.input(1))[0];
  Expr corners(node,
               node.withShape(node.input(1), "the regions", {regions, 4}));
  corners =
      corners * node.getFloat("spatial_scale", 1) - (isHalfPixel ? 0.5 : 0);
  Value images = node.withShape(node.input(2), "batch_indices", {regions});
  int64_t ratio = node.getInt("sampling_ratio");
  Expr image(node, moveChannelsLast(node, node.input(0)));
  return node.yield(moveChannelsFirst(
      node, alignRegions(
                image, {corners, images, {bins[0], bins[1]}},
                {.samples = {ratio, ratio},
                 .leastLength = isHalfPixel ? std::nullopt : std::optional(1.0),
                 .takesMaximum = takesMaximum})));
}

ArrayRef<OpEntry> getDetectionOps() {
  static const OpEntry ops[] = {
      {"NonMaxSuppression", {2, 5}, buildNonMaxSuppression},
      {"RoiAlign", {3}, buildRoiAlign},
  };
  return ops;
}

} // namespace nn::onnx
