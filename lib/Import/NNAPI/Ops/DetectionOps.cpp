// Operations on boxes, which are x1, y1, x2, y2 on a tensor's last axis.

#include "Import/NNAPI/OpTable.h"
#include "nn/Builders/Detection.h"
#include "nn/Builders/Indexing.h"
#include "nn/Builders/Reductions.h"

using namespace mlir;

namespace nn::nnapi {

/// Input `index` must be a matrix of this many boxes in each of `rows`.
static Expr getBoxes(Node &node, size_t index, Dim rows, Dim perRow = 1) {
  node.expectShape(index, "the boxes", {rows, 4 * perRow});
  Expr boxes = node.input(index).reshape({rows, perRow, 4});
  Expr low = boxes.slice(2, 0, 2);
  node.check(low <= boxes.slice(2, 2, 2),
             "a box's second corner must not lie before its first");
  return boxes;
}

/// Each image's width and height, [images, 1, 2].
static Expr getImageSizes(Node &node, size_t index, Dim images) {
  node.expectShape(index, "the images' sizes", {images, 2});
  return node.input(index).slice(1, 1, 2, -1).expand(1);
}

/// Moves and stretches boxes, and cuts them to their images. All have rank 3.
static Expr transformBoxes(Expr boxes, Expr deltas, Expr imageSizes) {
  Expr low = boxes.slice(2, 0, 2), high = boxes.slice(2, 2, 2);
  Expr sizes = high - low, shifts = deltas.slice(2, 0, 2) * sizes;
  Expr centres = (low + high) * 0.5 + shifts;
  Expr halves = deltas.slice(2, 2, 2).apply<ExpOp>() * sizes * 0.5;
  auto cut = [&](Expr corner) { return corner.max(0).min(imageSizes); };
  return boxes.with(boxes.getBuilder().concat(
      {cut(centres - halves), cut(centres + halves)}, 2));
}

static LogicalResult buildBoxTransform(Node &node) {
  Dim rows = node.getShape(0)[0], images = node.getShape(3)[0];
  Dim classes = node.divide(node.getShape(1)[1], 4, "the deltas' width");
  node.expectShape(1, "the deltas", {rows, 4 * classes});
  node.expectShape(2, "the batch indices", {rows});
  Expr batch = node.input(2), boxes = getBoxes(node, 0, rows);
  node.checkRange(batch, 0, images - 1, "a batch index");
  Expr sizes(node, take(node, getImageSizes(node, 3, images), batch, 0));
  return node.yield(
      transformBoxes(boxes, node.input(1).reshape({rows, classes, 4}), sizes)
          .reshape({rows, 4 * classes}));
}

/// What `build` gives for each image, stacked. Nothing after an error.
static Values forEachImage(Node &node, Dim images,
                           function_ref<Values(GraphBuilder &, Dim)> build) {
  if (node.hasFailed())
    return {};
  if (images == 1)
    return llvm::map_to_vector(build(node, 0),
                               [&](Value x) { return insertAxis(node, x, 0); });
  auto buildIteration = [&](GraphBuilder &b, Dim image, ValueRange) {
    return FailureOr(Iteration{{}, {}, build(b, image)});
  };
  return buildCountedLoop(node, images, {}, buildIteration).value_or(Values());
}

static LogicalResult buildDetectionPostProcess(Node &node) {
  Dims shape = node.getShape(0);
  Dim images = shape[0], anchors = shape[1];
  node.expectShape(1, "the deltas",
                   {images, anchors, maxOf(node.getShape(1)[2], 4)});
  node.expectShape(2, "the anchors", {anchors, 4});
  // Class 0 is the background.
  int64_t classes = shape[2].isStatic() ? shape[2].getStatic() - 1 : 0;
  node.require(classes > 0, "it needs a fixed number of classes, 2 or more");
  bool isRegular = node.getFlag(7);
  int64_t most = node.getInt(8, "max_num_detections", 1);
  int64_t perBox =
      isRegular ? 1 : node.getInt(9, "max_classes_per_detection", 1);
  DetectionRules rules{
      .suppressesEachClass = isRegular,
      .maxDetections = most,
      .classesPerBox = std::min(perBox, classes),
      .boxesPerClass =
          isRegular ? node.getInt(10, "max_detections_per_class", 1) : 0,
      .minScore = node.input(11),
      .maxOverlap = getJustBelow(node.input(12))};
  Values parts;
  for (size_t index : {3, 4, 5, 6})
    parts.push_back(node.input(index).reshape({1}));
  Expr divisors(node, node.concat(parts, 0));
  node.check(divisors > 0, "the deltas' scales must be above 0");
  Value scores = node.input(0).slice(2, 1, classes);
  Value deltas = node.input(1), priors = node.input(2);
  bool countsBackground = node.getFlag(13);

  Values all =
      forEachImage(node, images, [&](GraphBuilder &b, Dim image) -> Values {
        Expr boxes =
            decodeBoxes(Expr(b, deltas).at(0, image), priors, divisors);
        Detections found =
            detect(boxes, Expr(b, scores).at(0, image), rules, most * perBox);
        Expr count = found.count * Dim(rules.classesPerBox);
        if (countsBackground)
          found.classes =
              found.classes + (count > b.iota(most * perBox)).toIndex();
        return {found.scores, found.boxes, found.classes, count.reshape({})};
      });
  return all.empty() ? failure() : node.yield(all);
}

/// Every anchor at every cell of a map, [1, rows * columns * anchors, 4].
static Expr spreadAnchors(Node &node, Dim rows, Dim columns, Dim anchors) {
  Expr down = Expr(node, node.iota(rows, 0, 4)).toReal() * node.input(4);
  Expr across = Expr(node, node.iota(columns, 1, 4)).toReal() * node.input(5);
  Expr isX(node, node.integers(node.getI1Type(), {4}, {1, 0, 1, 0}));
  Expr shifts = isX.choose(across, down);
  return (shifts + getBoxes(node, 2, anchors).reshape({anchors, 4}))
      .reshape({1, rows * columns * anchors, 4});
}

static LogicalResult buildGenerateProposals(Node &node) {
  constexpr size_t kLayout = 10;
  Dims deltasShape = node.getShape(0);
  deltasShape[node.getFlag(kLayout) ? 1 : 3] *= 4;
  node.expectShape(1, "the deltas", deltasShape);
  Expr scores = node.image(0, kLayout), deltas = node.image(1, kLayout);
  int64_t before = node.getInt(6, "pre_nms_top_n");
  int64_t after = node.getInt(7, "post_nms_top_n");
  if (node.hasFailed())
    return failure();
  Dims shape = dimsOf(scores);
  Dim images = shape[0], count = shape.dropFront().product();
  Expr sizes = getImageSizes(node, 3, images);
  Expr anchors = spreadAnchors(node, shape[1], shape[2], shape[3]);
  Expr boxes =
      transformBoxes(anchors, deltas.reshape({images, count, 4}), sizes);
  scores = scores.reshape({images, count});
  if (before > 0 && !isAlwaysAtMost(count, before)) {
    count = minOf(count, before);
    Value best = node.makeAs<TopKOp>(node.getI32Type(), scores, count);
    scores = scores.with(take(node, scores, best, 1, 1));
    boxes = boxes.with(take(node, boxes, best, 1, 1));
  }

  Expr low = boxes.slice(2, 0, 2), sides = boxes.slice(2, 2, 2) - low;
  Expr isInside = low + sides * 0.5 < sizes;
  Expr isFit = ((sides > node.input(9)) & isInside).reduce(Reduction::Min, 2);
  Value merits = scores.where(isFit.reshape({images, count}), -INFINITY);
  Value never = node.scalar(-INFINITY),
        maxOverlap = getJustBelow(node.input(8));
  Dim most = after < 0 ? count : minOf(count, after);
  Values taken = forEachImage(node, images, [&](GraphBuilder &b, Dim image) {
    Value own = Expr(b, boxes).at(0, image);
    return Values{b.makeAs<NonMaxSuppressionOp>(
        b.getI32Type(), own, sliceAxis(b, merits, 0, image, 1), never,
        maxOverlap, Value(), most)};
  });
  if (taken.empty())
    return failure();
  Expr chosen = Expr(node, taken.front()).reshape({images * most});
  Expr places(node, findTrue(node, chosen >= 0)), batch = places / most;
  Expr first = batch * count, rows = first + take(node, chosen, places, 0);
  return node.yield({take(node, scores.reshape({images * count}), rows, 0),
                     take(node, boxes.reshape({images * count, 4}), rows, 0),
                     batch});
}

namespace {
/// Android suppresses each class of each image in turn, and then keeps an
/// image's best. Scores only fall, so one loop finds the same if it always
/// takes the best box that is left, and closes an image once that has enough.
class SoftSuppression {
public:
  explicit SoftSuppression(Node &node)
      : node(node), rows(node.getShape(0)[0]),
        // Class 0 is the background.
        classes(node.getShape(0)[1] - 1), limit(node.getInt(4, "the limit")),
        kernel(node.getInt(5, "the kernel", kHard, kGaussian)),
        maxOverlap(node.input(6)), sigma(node.input(7)),
        minScore(node.input(8)) {}

  LogicalResult build() {
    node.checkRange(classes + 1, 2, kMaxDimension, "the number of classes");
    node.expectShape(2, "the batch indices", {rows});
    batch = node.input(2);
    boxes = getBoxes(node, 1, rows, classes + 1)
                .slice(1, 1, classes)
                .reshape({rows * classes, 4});
    Expr scores = node.input(0).slice(1, 1, classes);
    Expr counts(node, fillLike(node, batch, {rows, 1}, 0));
    scores = closeFullImages(scores.where(scores > node.input(3), -INFINITY),
                             counts);
    FailureOr<Values> picks = buildLoop(
        node, isAnyLeft(scores), {scores, counts}, /*isBounded=*/true,
        [&](GraphBuilder &b, ValueRange carried) {
          return FailureOr(pickNext({b, carried[0]}, {b, carried[1]}));
        });
    return failed(picks) ? failure()
                         : arrange({node, (*picks)[2]}, (*picks)[3]);
  }

private:
  static constexpr int64_t kHard = 0, kGaussian = 2;

  static Expr isAnyLeft(Expr scores) {
    return scores.reduceAll(Reduction::Max) > -INFINITY;
  }
  Expr closeFullImages(Expr scores, Expr counts) const {
    return limit < 0 ? scores : scores.where(counts < Dim(limit), -INFINITY);
  }

  Expr getFactors(Expr overlap) const {
    if (kernel == kGaussian)
      return (-overlap.pow(2) / sigma).apply<ExpOp>();
    Expr one = overlap.with(1);
    Expr reduced = kernel == kHard ? overlap.with(0) : one - overlap;
    return one.where(overlap < maxOverlap, reduced);
  }

  Iteration pickNext(Expr scores, Expr counts) const {
    GraphBuilder &b = scores.getBuilder();
    Expr flat = scores.reshape({rows * classes});
    Expr best(b, findExtreme(b, flat, Reduction::Max, 0)), row = best / classes;
    Expr images = Expr(b, batch).expand(1);
    Expr isInImage = images.equals(take(b, batch, row, 0));
    Expr isInClass = (best % classes).equals(b.iota(classes));
    Expr overlap = measureOverlap({b, boxes}, {b, take(b, boxes, best, 0)});
    Expr reduced = scores * getFactors(overlap.reshape({rows, classes}));
    Expr isOther = row.is(Comparison::NotEqual, b.iota(rows, 0, 2));
    Expr next = reduced.where((reduced >= minScore) & isOther, -INFINITY);
    next = next.where(isInImage & isInClass, scores);
    counts = counts + isInImage.toIndex();
    next = closeFullImages(next, counts);
    return {isAnyLeft(next),
            {next, counts},
            {best.reshape({}), flat.reduceAll(Reduction::Max)}};
  }

  /// By image and class, and within those in the order of picking.
  LogicalResult arrange(Expr picks, Value scores) {
    Expr before(node, padOrCrop(node, batch, {1}, {-1}, {}));
    Expr runs(node, node.make<CumSumOp>(
                        before.is(Comparison::NotEqual, batch).toIndex(), 0));
    Expr keys = picks.with(take(node, runs, picks / classes, 0)) * classes;
    Value order = node.makeAs<TopKOp>(
        node.getI32Type(), -(keys + picks % classes), dimsOf(scores)[0]);
    picks = picks.with(take(node, picks, order, 0));
    return node.yield({take(node, scores, order, 0),
                       take(node, boxes, picks, 0), picks % classes + 1,
                       take(node, batch, picks / classes, 0)});
  }

  Node &node;
  Dim rows, classes;
  int64_t limit, kernel;
  Value maxOverlap, sigma, minScore, batch, boxes;
};
} // namespace

/// Inputs 1 to 6 of both ROI operations, in pixels of `image`.
static Regions getRegions(Node &node, Value image) {
  Dim rows = node.getShape(1)[0];
  node.expectShape(2, "the batch indices", {rows});
  auto perCorner = [&](Expr x, Expr y) {
    x = x.reshape({1});
    y = y.reshape({1});
    return node.concat({x, y, x, y}, 0);
  };
  Expr strideY = node.input(5), strideX = node.input(6);
  Expr factors(node, perCorner(strideX, strideY));
  node.check(factors > 0, "the strides must be above 0");
  factors = factors.with(1) / factors;
  Expr corners = getBoxes(node, 1, rows).reshape({rows, 4}) * factors;
  Expr height = Expr::real(node, dimsOf(image)[1]);
  Expr isBefore =
      corners <= perCorner(Expr::real(node, dimsOf(image)[2]), height);
  node.check((corners >= 0) & isBefore, "a box must lie within its image");
  return {corners,
          node.input(2),
          {node.getInt(3, "the output's height", 1),
           node.getInt(4, "the output's width", 1)}};
}

static LogicalResult buildRoiAlign(Node &node) {
  Expr image = node.image(0, 9);
  BinSampling sampling{.samples = {node.getInt(7, "a sampling ratio", 0),
                                   node.getInt(8, "a sampling ratio", 0)},
                       .leastLength = 1,
                       .extendsEdges = true};
  if (node.hasFailed())
    return failure();
  return node.yield(
      node.toLayout(alignRegions(image, getRegions(node, image), sampling), 9));
}

static LogicalResult buildRoiPooling(Node &node) {
  Expr image = node.image(0, 7);
  if (node.hasFailed())
    return failure();
  Regions regions = getRegions(node, image);
  regions.corners = (Expr(node, regions.corners) + 0.5).apply<FloorOp>();
  return node.yield(node.toLayout(poolRegions(image, regions), 7));
}

// It fits a quadratic to each map's maximum and the eight values around it.
static LogicalResult buildHeatmapMaxKeypoint(Node &node) {
  constexpr double kMaxStep = 1.5;
  bool isNchw = node.getFlag(2);
  Dims shape = node.getShape(0);
  Dim rows = shape[0], points = shape[isNchw ? 1 : 3], side = shape[2];
  node.expectShape(0, "the heatmaps",
                   isNchw ? Dims{rows, points, side, side}
                          : Dims{rows, side, side, points});
  node.checkRange(side, 2, kMaxDimension, "the heatmaps' size");
  Expr maps = isNchw ? node.input(0) : node.input(0).transpose({0, 3, 1, 2});
  maps = maps.reshape({rows, points, side * side});
  Expr peak(node, findExtreme(node, maps, Reduction::Max, 2));
  Expr row = peak / side, column = peak % side;
  auto around = [&](Expr centre, ArrayRef<int64_t> offsets) {
    Expr place = (centre + node.integers(node.getI32Type(), {9}, offsets))
                     .apply<AbsOp>();
    return place.min(-place + (2 * side - 2));
  };
  Expr starts = around(row, {-1, -1, -1, 0, 0, 0, 1, 1, 1}) * side;
  Expr grid(
      node,
      node.make<GatherOp>(
          maps, starts + around(column, {-1, 0, 1, -1, 0, 1, -1, 0, 1}), 2));
  SmallVector<Expr, 9> g;
  for (int64_t index : llvm::seq(9))
    g.push_back(grid.slice(2, index, 1));

  Expr slopeX = (g[5] - g[3]) * 0.5, slopeY = (g[7] - g[1]) * 0.5;
  Expr twice = g[4] * 2, xx = g[3] - twice + g[5], yy = g[1] - twice + g[7];
  Expr xy = (g[8] - g[6] - g[2] + g[0]) * 0.25, product = xx * yy;
  Expr determinant = product - xy.pow(2);
  bool isHalf = node.describeInput(0).type == ANEURALNETWORKS_TENSOR_FLOAT16;
  Expr least = (product + 1) * (isHalf ? 1e-3 : 1e-5);
  Expr isCurved = determinant.apply<AbsOp>() >= least;
  auto solve = [&](Expr own, Expr other, Expr curvature) {
    Expr crossed = xy * other;
    return ((crossed - curvature * own) / determinant).where(isCurved, 0);
  };
  Expr dx = solve(slopeX, slopeY, yy), dy = solve(slopeY, slopeX, xx);
  Expr longest = dx.apply<AbsOp>();
  Expr excess = (longest.max(dy.apply<AbsOp>()) / kMaxStep).max(1);
  dx = dx / excess;
  dy = dy / excess;

  Expr score = g[4];
  for (auto [step, slope, curvature, other] :
       {std::tie(dx, slopeX, xx, dy), std::tie(dy, slopeY, yy, dx)}) {
    Expr crossed = xy * other;
    score = score + ((curvature * step + crossed) * 0.5 + slope) * step;
  }
  Expr boxes = getBoxes(node, 1, rows), low = boxes.slice(2, 0, 2);
  Expr place(node, node.concat({column.toReal() + dx, row.toReal() + dy}, 2));
  Expr share = (place + 0.5) / side;
  return node.yield({score.reshape({rows, points}),
                     share * (boxes.slice(2, 2, 2) - low) + low});
}

ArrayRef<OpEntry> getDetectionOps() {
  static const OpEntry ops[] = {
      {ANEURALNETWORKS_AXIS_ALIGNED_BBOX_TRANSFORM, buildBoxTransform},
      {ANEURALNETWORKS_BOX_WITH_NMS_LIMIT,
       [](Node &node) { return SoftSuppression(node).build(); }},
      {ANEURALNETWORKS_DETECTION_POSTPROCESSING, buildDetectionPostProcess},
      {ANEURALNETWORKS_GENERATE_PROPOSALS, buildGenerateProposals},
      {ANEURALNETWORKS_HEATMAP_MAX_KEYPOINT, buildHeatmapMaxKeypoint},
      {ANEURALNETWORKS_ROI_ALIGN, buildRoiAlign},
      {ANEURALNETWORKS_ROI_POOLING, buildRoiPooling},
  };
  return ops;
}

} // namespace nn::nnapi
