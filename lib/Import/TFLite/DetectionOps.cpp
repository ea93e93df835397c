// Non-maximum suppression, alone and as the last step of an SSD detector.

#include "OpTable.h"

#include "nn/Dialect/Constants.h"
#include "nn/Dialect/Decompose.h"

#include <flatbuffers/flexbuffers.h>

using namespace mlir;

namespace nn::tflite {

constexpr float kLeastNormal = std::numeric_limits<float>::min();

static Value isTaken(Node &node, Value indices) {
  return node.compare(indices, Comparison::GreaterEqual, node.like(indices, 0));
}

/// Of a list of `nn.non_max_suppression`'s indices, as a vector of one element.
static Value countTaken(Node &node, Value indices) {
  return node.make<ReduceOp>(
      node.convert(isTaken(node, indices), node.getI32Type()), Reduction::Sum,
      Shape{0});
}

/// What soft suppression leaves of the score of each of the taken `boxes`.
static Value getDecayFactors(Node &node, Value boxes, int64_t count,
                             Value decay) {
  Value low = sliceAxis(node, boxes, 1, 0, 2);
  Value high = sliceAxis(node, boxes, 1, 2, 2);
  auto area = [&](Value from, Value to, int64_t axis) {
    Value sides = node.clamp(node.make<SubOp>(to, from), 0, INFINITY);
    return node.make<ReduceOp>(sides, Reduction::Product, Shape{axis});
  };
  // Axis 0 is a box, and axis 1 one that it is compared with.
  Value shared = area(node.make<MaxOp>(insertAxis(node, low, 1), low),
                      node.make<MinOp>(insertAxis(node, high, 1), high), 2);
  Value own = area(low, high, 1);
  Value whole =
      node.make<SubOp>(node.make<AddOp>(insertAxis(node, own, 1), own), shared);
  Value overlap =
      node.make<DivOp>(shared, node.clamp(whole, kLeastNormal, INFINITY));
  Value other = node.iota(count, 1, 3);
  Value isEarlier =
      node.compare(other, Comparison::Less, node.iota(count, 0, 3));
  Value squares = node.make<MulOp>(overlap, overlap);
  Value sums =
      node.make<ReduceOp>(node.select(isEarlier, squares, node.scalar(0)),
                          Reduction::Sum, Shape{1});
  return node.reshape(
      node.make<ExpOp>(node.make<MulOp>(sums, node.make<NegOp>(decay))),
      {count});
}

template <bool hasSigma>
static LogicalResult buildSuppression(Node &node) {
  Value corners = node.input(0), scores = node.input(1);
  FailureOr<Shape> most = node.getInts(2, "the number of boxes to take", 1);
  if (failed(most) || failed(node.checkRank(scores, "the scores", 1)) ||
      failed(node.checkShape(corners, "the boxes", {shapeOf(scores)[0], 4})))
    return failure();
  int64_t count = most->front();
  // The two corners may come in any order.
  Value first = sliceAxis(node, corners, 1, 0, 2);
  Value second = sliceAxis(node, corners, 1, 2, 2);
  SmallVector<Value> halves{node.make<MinOp>(first, second),
                            node.make<MaxOp>(first, second)};
  Value boxes = node.concat(halves, 1);
  // Here an overlap that equals the threshold drops a box.
  Value justBelow = node.make<MulOp>(node.input(3), node.scalar(1 - 0x1p-24F));
  justBelow = node.make<SubOp>(justBelow, node.scalar(kLeastNormal));
  Value decay;
  if (hasSigma && !isZeroConstant(node.input(5))) {
    Value sigma = node.input(5), zero = node.scalar(0);
    Value rate = node.make<DivOp>(node.scalar(0.5), sigma);
    decay =
        node.select(node.compare(sigma, Comparison::Greater, zero), rate, zero);
  }
  Value indices = node.makeAs<NonMaxSuppressionOp>(
      node.getI32Type(), boxes, insertAxis(node, scores, 0), node.input(4),
      justBelow, decay, count);
  indices = node.reshape(indices, {count});

  SmallVector<Value> results{node.clamp(indices, 0, INFINITY)};
  if (hasSigma)
    results.push_back(take(node, scores, indices, 0));
  if (decay)
    results.back() = node.make<MulOp>(
        results.back(),
        getDecayFactors(node, take(node, boxes, indices, 0), count, decay));
  results.push_back(node.reshape(countTaken(node, indices), {}));
  return node.yield(results);
}

namespace {
/// Lists with an entry for each detection.
struct Detections {
  /// -1 for an entry that is not in use, which has class and score 0.
  Value anchors;
  Value classes, scores;
  Value count;
};

class PostProcessor {
public:
  PostProcessor(Node &node, flexbuffers::Map options)
      : node(node), options(options), classes(getInt("num_classes")),
        maxDetections(getInt("max_detections")),
        classesPerBox(getInt("max_classes_per_detection")),
        boxesPerClass(options["detections_per_class"].IsNull()
                          ? 100
                          : getInt("detections_per_class")) {}

  LogicalResult build() {
    if (failed(check()))
      return failure();
    // The first class may be the background.
    ArrayRef<int64_t> shape = shapeOf(node.input(1));
    Value scores = node.reshape(node.input(1), shape.drop_front());
    scores = sliceAxis(node, scores, 1, shape[2] - classes, classes);
    Value boxes = decodeBoxes();
    Detections found = options["use_regular_nms"].AsBool()
                           ? suppressEachClass(boxes, scores)
                           : suppressByBestClass(boxes, scores);
    if (node.hasFailed())
      return failure();

    auto toResult = [&](Value list) -> Value {
      if (!list)
        return {};
      Shape none(rankOf(list), 0), extra = none;
      extra[0] = maxDetections * classesPerBox - shapeOf(list)[0];
      return insertAxis(node, node.padWithZeros(list, none, extra), 0);
    };
    return node.yield({toResult(take(node, boxes, found.anchors, 0)),
                       toResult(node.convert(found.classes, node.getF32Type())),
                       toResult(found.scores),
                       node.convert(found.count, node.getF32Type())});
  }

private:
  int64_t getInt(const char *key) const { return options[key].AsInt32(); }
  float getFloat(const char *key) const { return options[key].AsFloat(); }

  LogicalResult check() {
    Value encodings = node.input(0), scores = node.input(1);
    if (failed(node.checkAtLeast(classes, "num_classes", 1)) ||
        failed(node.checkAtLeast(maxDetections, "max_detections", 0)) ||
        failed(
            node.checkAtLeast(classesPerBox, "max_classes_per_detection", 1)) ||
        failed(node.checkAtLeast(boxesPerClass, "detections_per_class", 0)) ||
        failed(node.checkRank(encodings, "the box encodings", 3)) ||
        failed(node.checkRank(scores, "the scores", 3)))
      return failure();
    // Key points may follow a box's four numbers.
    int64_t anchors = shapeOf(encodings)[1];
    int64_t width = std::max<int64_t>(shapeOf(encodings)[2], 4);
    int64_t columns = std::clamp(shapeOf(scores)[2], classes, classes + 1);
    return failure(
        failed(node.checkShape(encodings, "the box encodings",
                               {1, anchors, width})) ||
        failed(node.checkShape(scores, "the scores", {1, anchors, columns})) ||
        failed(node.checkShape(node.input(2), "the anchors", {anchors, 4})));
  }

  /// Works on rows of y and of x, so that the anchors fill the vectors.
  Value decodeBoxes() {
    Value encodings = node.transpose(
        node.reshape(node.input(0), shapeOf(node.input(0)).drop_front()),
        {1, 0});
    Value anchors = node.transpose(node.input(2), {1, 0});
    auto decode = [&](int64_t row, const char *y, const char *x) {
      Value scales = node.floats({2, 1}, {getFloat(y), getFloat(x)});
      return node.make<DivOp>(sliceAxis(node, encodings, 0, row, 2), scales);
    };
    Value anchorSizes = sliceAxis(node, anchors, 0, 2, 2);
    Value shifts =
        node.make<MulOp>(decode(0, "y_scale", "x_scale"), anchorSizes);
    Value centres = node.make<AddOp>(shifts, sliceAxis(node, anchors, 0, 0, 2));
    Value sizes = node.make<MulOp>(
        node.make<ExpOp>(decode(2, "h_scale", "w_scale")), anchorSizes);
    Value halves = node.make<MulOp>(sizes, node.scalar(0.5));
    SmallVector<Value> corners{node.make<SubOp>(centres, halves),
                               node.make<AddOp>(centres, halves)};
    return node.transpose(node.concat(corners, 0), {1, 0});
  }

  /// Each row of `scores` is suppressed on its own.
  Value suppress(Value boxes, Value scores, int64_t count) {
    // Here a score that equals the threshold is enough.
    float least = getFloat("nms_score_threshold");
    float justBelow =
        std::min(std::nextafter(least, -INFINITY), least - kLeastNormal);
    Value minScore = node.scalar(justBelow);
    Value maxOverlap = node.scalar(getFloat("nms_iou_threshold"));
    return node.makeAs<NonMaxSuppressionOp>(
        node.getI32Type(), boxes, scores, minScore, maxOverlap, Value(), count);
  }

  Detections suppressByBestClass(Value boxes, Value scores) {
    Value best = node.make<ReduceOp>(scores, Reduction::Max, Shape{1});
    best = node.reshape(best, {1, shapeOf(node.input(1))[1]});
    Value taken =
        node.reshape(suppress(boxes, best, maxDetections), {maxDetections});
    Value rows = take(node, scores, taken, 0);
    int64_t listed = std::min(classesPerBox, classes);
    Value order = node.makeAs<TopKOp>(node.getI32Type(), rows, listed);

    // Each box has `classesPerBox` entries, even if there are fewer classes.
    auto toList = [&](Value table, double unused) {
      table = padOrCrop(node, table, {0, 0}, {0, classesPerBox - listed},
                        node.like(table, unused));
      return node.reshape(table, {maxDetections * classesPerBox});
    };
    Value column = insertAxis(node, taken, 1), zero = node.like(order, 0);
    return {toList(node.broadcast(column, {maxDetections, listed}), -1),
            toList(node.select(isTaken(node, column), order, zero), 0),
            toList(node.make<GatherOp>(rows, order, 1), 0),
            countTaken(node, taken)};
  }

  Detections suppressEachClass(Value boxes, Value scores) {
    int64_t each = std::min(boxesPerClass, maxDetections), all = classes * each;
    Value rows = node.transpose(scores, {1, 0});
    Value table = suppress(boxes, rows, each);
    Value taken = node.reshape(table, {all});
    Value merits = node.reshape(node.make<GatherOp>(rows, table, 1), {all});
    Value unused = node.scalar(-INFINITY);
    Value order = node.makeAs<TopKOp>(
        node.getI32Type(), node.select(isTaken(node, taken), merits, unused),
        std::min(all, maxDetections));
    Value anchors = take(node, taken, order, 0), zero = node.like(order, 0);
    Value labels = node.make<DivOp>(order, node.like(order, each));
    return {anchors, node.select(isTaken(node, anchors), labels, zero),
            take(node, merits, order, 0), countTaken(node, anchors)};
  }

  Node &node;
  flexbuffers::Map options;
  int64_t classes, maxDetections, classesPerBox, boxesPerClass;
};
} // namespace

static LogicalResult buildPostProcess(Node &node) {
  // The copy is aligned, as the reader needs.
  std::vector<uint8_t> bytes(node.getCustomOptions().begin(),
                             node.getCustomOptions().end());
  std::vector<uint8_t> visited;
  if (bytes.empty() ||
      !flexbuffers::VerifyBuffer(bytes.data(), bytes.size(), &visited) ||
      !flexbuffers::GetRoot(bytes).IsMap())
    return node.error() << "the options are not a FlexBuffers map";
  return PostProcessor(node, flexbuffers::GetRoot(bytes).AsMap()).build();
}

ArrayRef<OpEntry> getDetectionOps() {
  static const OpEntry ops[] = {
      {"NON_MAX_SUPPRESSION_V4",
       {5, 5, 2},
       buildSuppression<false>,
       "",
       Takes::StaticShapes},
      {"NON_MAX_SUPPRESSION_V5",
       {6, 6, 3},
       buildSuppression<true>,
       "",
       Takes::StaticShapes},
      {"TFLite_Detection_PostProcess",
       {3, 3, 4},
       buildPostProcess,
       "Custom op. Entries past the count are zero",
       Takes::StaticShapes},
  };
  return ops;
}

} // namespace nn::tflite
