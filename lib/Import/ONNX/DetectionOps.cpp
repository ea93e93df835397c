#include "Interpolation.h"
#include "OpTable.h"
#include "Window.h"

#include "nn/Dialect/ControlFlow.h"

using namespace mlir;

namespace nn::onnx {

/// Each box as its least corner and then its greatest.
static Expr orderCorners(Expr boxes, bool areCentred) {
  Expr first = boxes.slice(2, 0, 2), second = boxes.slice(2, 2, 2);
  if (areCentred)
    std::tie(first, second) =
        std::pair(first - second * 0.5, first + second * 0.5);
  return boxes.with(
      boxes.getBuilder().concat({first.min(second), first.max(second)}, 2));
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
                  node, orderCorners(boxes, node.getFlag("center_point_box")),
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

/// The taps of all of each bin's samples on one axis, as [regions, bins,
/// count]. `start` and `length` are [regions, 1, 1].
static Taps sampleBins(Node &node, Expr start, Expr length, Dim regions,
                       int64_t bins, Dim size, bool takesMaximum) {
  Expr width = length / Dim(bins);
  int64_t ratio = node.getInt("sampling_ratio");
  // Regions may differ in their number of samples. Spare ones repeat the last.
  Expr own = ratio > 0 ? width.with(Dim(ratio)) : width.apply<CeilOp>();
  FailureOr<Dims> most = node.readDims(own.reduceAll(Reduction::Max).toIndex());
  Dim samples = succeeded(most) ? maxOf(most->front(), 1) : 1;
  Expr sample = Expr(node, node.iota(samples, 2, 3)).toReal();
  Expr points = start + Expr(node, node.iota(bins, 1, 3)).toReal() * width +
                (sample.min(own - 1) + 0.5) * width / own;
  Expr share = takesMaximum ? own.with(1).where(own > 0, 0)
                            : (own.with(1) / own).where(sample < own, 0);
  share = share.where((points >= -1) & (points <= size), 0);

  Dims flat{regions, samples * bins, 1}, shape{regions, bins, 2 * samples};
  Taps taps =
      Taps::around(points.where(points > 0, 0).min(size - 1).reshape(flat),
                   Filter::linear());
  return {taps.positions.reshape(shape),
          (taps.weights * share.reshape(flat)).reshape(shape), shape[2]};
}

static LogicalResult buildRoiAlign(Node &node) {
  Shape bins{node.getInt("output_height", 1), node.getInt("output_width", 1)};
  bool takesMaximum = node.getChoice("mode", {"avg", "max"}) == "max";
  bool isHalfPixel =
      node.getOpset() >= 16 &&
      node.getChoice("coordinate_transformation_mode",
                     {"half_pixel", "output_half_pixel"}) == "half_pixel";
  if (failed(node.checkRank(node.input(0), "the input", 4)) ||
      failed(node.checkRank(node.input(1), "the regions", 2)) ||
      failed(node.checkAtLeast(bins, "the output's size", 1)))
    return failure();
  Dims shape = dimsOf(node.input(0)),
       output = Dims{dimsOf(node.input(1))[0]}.join(bins);
  Dim regions = output[0], points = output.product();
  Expr corners(node,
               node.withShape(node.input(1), "the regions", {regions, 4}));
  corners = corners.expand(1) * node.getFloat("spatial_scale", 1) -
            (isHalfPixel ? 0.5 : 0);
  Expr images(node, node.withShape(node.input(2), "batch_indices", {regions}));
  node.checkRange(images, 0, shape[0] - 1, "a batch index");

  auto spread = [&](Expr x, Dim count) {
    return x.broadcast(output.join({count})).reshape({1, points, count});
  };
  SmallVector<Taps> taps{
      Taps::at(spread(images.toIndex().reshape({regions, 1, 1, 1}), 1))};
  for (int64_t axis : {0, 1}) {
    Expr start = corners.slice(2, 1 - axis, 1),
         length = corners.slice(2, 3 - axis, 1) - start;
    Taps each = sampleBins(node, start, isHalfPixel ? length : length.max(1),
                           regions, bins[axis], shape[2 + axis], takesMaximum);
    taps.push_back({spread(each.positions.expand(2 - axis), each.count),
                    spread(each.weights.expand(2 - axis), each.count),
                    each.count});
  }
  Expr image = Expr(node, moveChannelsLast(node, node.input(0))).expand(0);
  Expr result = sampleImage(image, points, taps,
                            takesMaximum ? Reduction::Max : Reduction::Sum);
  return node.yield(
      moveChannelsFirst(node, result.reshape(output.join({shape[1]}))));
}

ArrayRef<OpEntry> getDetectionOps() {
  static const OpEntry ops[] = {
      {"NonMaxSuppression", {2, 5}, buildNonMaxSuppression},
      {"RoiAlign", {3}, buildRoiAlign},
  };
  return ops;
}

} // namespace nn::onnx
