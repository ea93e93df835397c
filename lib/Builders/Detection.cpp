#include "nn/Builders/Detection.h"

#include "nn/Builders/Complex.h"
#include "nn/Builders/Indexing.h"
#include "nn/Builders/Interpolation.h"

using namespace mlir;

namespace nn {

constexpr float kLeastNormal = std::numeric_limits<float>::min();

Expr orderCorners(Expr first, Expr second) {
  GraphBuilder &b = first.getBuilder();
  if (b.hasFailed())
    return first.with(Value());
  return {b,
          b.concat({first.min(second), first.max(second)}, rankOf(first) - 1)};
}

Expr measureOverlap(Expr first, Expr second) {
  if (first.getBuilder().hasFailed())
    return first.with(Value());
  int64_t last = rankOf(first) - 1;
  auto measureSides = [&](int64_t axis) {
    Expr from = first.slice(last, axis, 1), to = first.slice(last, axis + 2, 1);
    Expr otherFrom = second.slice(last, axis, 1),
         otherTo = second.slice(last, axis + 2, 1);
    Expr low = from.max(otherFrom);
    return std::array{(to - from).max(0), (otherTo - otherFrom).max(0),
                      (to.min(otherTo) - low).max(0)};
  };
  auto rows = measureSides(0), columns = measureSides(1);
  Expr shared = rows[2] * columns[2], own = rows[0] * columns[0];
  return shared / (own + rows[1] * columns[1] - shared).max(kLeastNormal);
}

Expr getJustBelow(Expr threshold) {
  return threshold * (1 - 0x1p-24) - kLeastNormal;
}

Expr countTaken(Expr indices) { return (indices >= 0).toIndex().sum(0); }

// It works on rows of y and of x, so that the anchors fill the vectors.
Expr decodeBoxes(Expr encodings, Value anchors, Value divisors) {
  GraphBuilder &b = encodings.getBuilder();
  Expr rows = encodings.transpose({1, 0});
  Expr priors = Expr(b, anchors).transpose({1, 0}),
       sizes = priors.slice(0, 2, 2);
  auto decode = [&](int64_t row) {
    Expr scales = Expr(b, divisors).slice(0, row, 2).expand(1);
    return rows.slice(0, row, 2) / scales;
  };
  Expr centres = decode(0) * sizes;
  centres = centres + priors.slice(0, 0, 2);
  Expr halves = decode(2).apply<ExpOp>() * sizes * 0.5;
  return rows.with(b.concat({centres - halves, centres + halves}, 0))
      .transpose({1, 0});
}

/// Each row of `scores` is suppressed on its own.
static Expr suppress(Expr boxes, Value scores, const DetectionRules &rules,
                     int64_t count) {
  GraphBuilder &b = boxes.getBuilder();
  return {b, b.makeAs<NonMaxSuppressionOp>(b.getI32Type(), boxes, scores,
                                           rules.minScore, rules.maxOverlap,
                                           Value(), count)};
}

static Detections suppressByBestClass(Expr boxes, Expr scores,
                                      const DetectionRules &rules) {
  GraphBuilder &b = boxes.getBuilder();
  int64_t most = rules.maxDetections;
  int64_t listed = std::min(rules.classesPerBox, shapeOf(scores)[1]);
  Expr best = scores.reduce(Reduction::Max, 1).reshape({1, dimsOf(scores)[0]});
  Expr taken = suppress(boxes, best, rules, most).reshape({most});
  Expr rows(b, take(b, scores, taken, 0));
  Expr order(b, b.makeAs<TopKOp>(b.getI32Type(), rows, listed));

  // Each box has `classesPerBox` entries, even if there are fewer classes.
  auto toList = [&](Value table, double unused) {
    table = padOrCrop(b, table, {0, 0}, {0, rules.classesPerBox - listed},
                      b.like(table, unused));
    return Expr(b, table).reshape({most * rules.classesPerBox});
  };
  Expr column = taken.expand(1);
  return {boxes.with(
              take(b, boxes, toList(column.broadcast({most, listed}), -1), 0)),
          toList(order.where(column >= 0, 0), 0),
          toList(b.make<GatherOp>(rows, order, 1), 0), countTaken(taken)};
}

static Detections suppressEachClass(Expr boxes, Expr scores,
                                    const DetectionRules &rules) {
  GraphBuilder &b = boxes.getBuilder();
  int64_t each = std::min(rules.boxesPerClass, rules.maxDetections);
  int64_t all = shapeOf(scores)[1] * each;
  Expr rows = scores.transpose({1, 0});
  Expr table = suppress(boxes, rows, rules, each), taken = table.reshape({all});
  Expr merits = Expr(b, b.make<GatherOp>(rows, table, 1)).reshape({all});
  Expr order(b, b.makeAs<TopKOp>(b.getI32Type(),
                                 merits.where(taken >= 0, -INFINITY),
                                 std::min(all, rules.maxDetections)));
  Expr anchors(b, take(b, taken, order, 0)), labels = order / Dim(each);
  return {boxes.with(take(b, boxes, anchors, 0)), labels.where(anchors >= 0, 0),
          merits.with(take(b, merits, order, 0)), countTaken(anchors)};
}

Detections detect(Expr boxes, Value scores, const DetectionRules &rules,
                  int64_t length) {
  GraphBuilder &b = boxes.getBuilder();
  Expr none(b, {});
  if (b.hasFailed())
    return {none, none, none, none};
  Detections found = (rules.suppressesEachClass
                          ? suppressEachClass
                          : suppressByBestClass)(boxes, {b, scores}, rules);
  for (Expr *list : {&found.boxes, &found.classes, &found.scores}) {
    if (b.hasFailed())
      break;
    Shape before(rankOf(*list), 0), after = before;
    after[0] = length - shapeOf(*list)[0];
    *list = list->with(b.padWithZeros(*list, before, after));
  }
  return found;
}

namespace {
/// One axis of all regions. The tensors are [regions, 1, 1].
struct Side {
  Expr start, length;
  Dim regions, bins, size;
};
} // namespace

/// The greatest of some whole numbers, but at least 1.
static Dim readGreatest(Expr counts) {
  FailureOr<Dims> most =
      counts.getBuilder().readDims(counts.reduceAll(Reduction::Max).toIndex());
  return succeeded(most) ? maxOf(most->front(), 1) : 1;
}

/// `findTaps` gives those of all bins on one axis, as [regions, bins, count].
static Expr combineBins(Expr image, const Regions &regions, Reduction kind,
                        function_ref<Taps(int64_t, const Side &)> findTaps) {
  GraphBuilder &b = image.getBuilder();
  if (b.hasFailed())
    return image.with(Value());
  Dims shape = dimsOf(image);
  Dims output{dimsOf(regions.corners)[0], regions.bins[0], regions.bins[1]};
  Dim points = output.product();
  b.checkRange(regions.images, 0, shape[0] - 1, "a batch index");
  auto spread = [&](Expr x, Dim count) {
    return x.broadcast(output.join({count})).reshape({1, points, count});
  };
  Expr corners = Expr(b, regions.corners).expand(1);
  SmallVector<Taps> taps{Taps::at(spread(
      Expr(b, regions.images).toIndex().reshape({output[0], 1, 1, 1}), 1))};
  for (int64_t axis : {0, 1}) {
    Expr start = corners.slice(2, 1 - axis, 1);
    Taps each = findTaps(axis, {start, corners.slice(2, 3 - axis, 1) - start,
                                output[0], output[1 + axis], shape[1 + axis]});
    taps.push_back({spread(each.positions.expand(2 - axis), each.count),
                    spread(each.weights.expand(2 - axis), each.count),
                    each.count});
  }
  return sampleImage(image.expand(0), points, taps, kind)
      .reshape(output.join({shape[3]}));
}

static Taps sampleBins(const Side &side, int64_t ratio,
                       const BinSampling &sampling) {
  Expr width = (sampling.leastLength ? side.length.max(*sampling.leastLength)
                                     : side.length) /
               side.bins;
  // Regions may differ in their number of samples. Spare ones repeat the last.
  Expr own = ratio > 0 ? width.with(Dim(ratio)) : width.apply<CeilOp>();
  Dim samples = readGreatest(own);
  Expr sample = countLike(side.start, samples, 2);
  Expr points = side.start + countLike(side.start, side.bins, 1) * width;
  points = points + (sample.min(own - 1) + 0.5) * width / own;
  Expr share = sampling.takesMaximum
                   ? own.with(1).where(own > 0, 0)
                   : (own.with(1) / own).where(sample < own, 0);
  share = sampling.extendsEdges
              ? share.broadcast({side.regions, side.bins, samples})
              : share.where((points >= -1) & (points <= side.size), 0);

  Dims flat{side.regions, samples * side.bins, 1},
      shape{side.regions, side.bins, 2 * samples};
  Taps taps =
      Taps::around(points.where(points > 0, 0).min(side.size - 1).reshape(flat),
                   Filter::linear());
  return {taps.positions.reshape(shape),
          (taps.weights * share.reshape(flat)).reshape(shape), shape[2]};
}

Expr alignRegions(Expr image, const Regions &regions,
                  const BinSampling &sampling) {
  return combineBins(
      image, regions, sampling.takesMaximum ? Reduction::Max : Reduction::Sum,
      [&](int64_t axis, const Side &side) {
        return sampleBins(side, sampling.samples[axis], sampling);
      });
}

Expr poolRegions(Expr image, const Regions &regions) {
  return combineBins(
      image, regions, Reduction::Max, [&](int64_t, const Side &side) -> Taps {
        Expr width = (side.length + 1).max(1) / side.bins;
        Expr bin = countLike(side.start, side.bins, 1);
        Expr first = (bin * width + side.start).apply<FloorOp>().min(side.size);
        Expr end =
            ((bin + 1) * width + side.start).apply<CeilOp>().min(side.size);
        // Bins differ in their number of pixels. Spare ones repeat the last.
        Dim count = readGreatest(end - first);
        Expr pixels = first + countLike(side.start, count, 2);
        return {pixels.min(end - 1).toIndex(), (end > first).toReal(), count};
      });
}

} // namespace nn
