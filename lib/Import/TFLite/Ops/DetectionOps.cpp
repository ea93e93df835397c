// Non-maximum suppression, alone and as the last step of an SSD detector.

#include "Import/TFLite/OpTable.h"
#include "nn/Builders/Detection.h"
#include "nn/Builders/Indexing.h"
#include "nn/Dialect/Utils/Constants.h"

#include <flatbuffers/flexbuffers.h>

using namespace mlir;

namespace nn::tflite {

constexpr float kLeastNormal = std::numeric_limits<float>::min();

/// What soft suppression leaves of the score of each of the taken `boxes`.
static Value getDecayFactors(Node &node, Value boxes, Dim count, Value decay) {
  // Axis 0 is a box, and axis 1 one that it is compared with.
  Expr all(node, boxes);
  Value overlap = measureOverlap(all.expand(1), all.expand(0));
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
  FailureOr<Dims> most = node.getDims(2, "the number of boxes to take", 1);
  if (failed(most) || failed(node.checkRank(scores, "the scores", 1)) ||
      failed(node.checkShape(corners, "the boxes", {dimsOf(scores)[0], 4})))
    return failure();
  Dim count = most->front();
  corners = node.reshape(corners, {dimsOf(scores)[0], 4});

  Value first = sliceAxis(node, corners, 1, 0, 2);
  Value second = sliceAxis(node, corners, 1, 2, 2);
  Value boxes = orderCorners({node, first}, {node, second});
  // Here an overlap that equals the threshold drops a box.
  Value maxOverlap = getJustBelow({node, node.input(3)});
  Value decay;
  if (hasSigma && !isZeroConstant(node.input(5))) {
    Value sigma = node.input(5), zero = node.scalar(0);
    Value rate = node.make<DivOp>(node.scalar(0.5), sigma);
    decay =
        node.select(node.compare(sigma, Comparison::Greater, zero), rate, zero);
  }
  Value indices = node.makeAs<NonMaxSuppressionOp>(
      node.getI32Type(), boxes, insertAxis(node, scores, 0), node.input(4),
      maxOverlap, decay, count);
  indices = node.reshape(indices, {count});

  SmallVector<Value> results{node.clamp(indices, 0, INFINITY)};
  if (hasSigma)
    results.push_back(take(node, scores, indices, 0));
  if (decay)
    results.back() = node.make<MulOp>(
        results.back(),
        getDecayFactors(node, take(node, boxes, indices, 0), count, decay));
  results.push_back(node.reshape(countTaken({node, indices}), {}));
  return node.yield(results);
}

namespace {
class PostProcessor {
public:
  PostProcessor(Node &node, flexbuffers::Map options)
      : node(node), options(options), classes(getInt("num_classes")),
        maxDetections(getInt("max_detections")),
        classesPerBox(getInt("max_classes_per_detection")),
        boxesPerClass(get("detections_per_class").IsNull()
                          ? 100
                          : getInt("detections_per_class")) {}

  LogicalResult build() {
    if (failed(check()))
      return failure();
    // The first class may be the background.
    ArrayRef<int64_t> shape = shapeOf(node.input(1));
    Value scores = node.reshape(node.input(1), shape.drop_front());
    scores = sliceAxis(node, scores, 1, shape[2] - classes, classes);
    Value divisors =
        node.floats({4}, {getFloat("y_scale"), getFloat("x_scale"),
                          getFloat("h_scale"), getFloat("w_scale")});
    Expr boxes = decodeBoxes(Expr(node, node.input(0)).at(0, 0), node.input(2),
                             divisors);
    // Here a score that equals the threshold is enough.
    float least = getFloat("nms_score_threshold");
    float justBelow =
        std::min(std::nextafter(least, -INFINITY), least - kLeastNormal);
    Detections found =
        detect(boxes, scores,
               {.suppressesEachClass = get("use_regular_nms").AsBool(),
                .maxDetections = maxDetections,
                .classesPerBox = classesPerBox,
                .boxesPerClass = boxesPerClass,
                .minScore = node.scalar(justBelow),
                .maxOverlap = node.scalar(getFloat("nms_iou_threshold"))},
               maxDetections * classesPerBox);

    auto toResult = [&](Expr list) { return list.toReal().expand(0); };
    return node.yield({toResult(found.boxes), toResult(found.classes),
                       toResult(found.scores), found.count.toReal()});
  }

private:
  flexbuffers::Reference get(const char *key) {
    node.getReadTracker().markAttribute(key);
    return options[key];
  }
  int64_t getInt(const char *key) { return get(key).AsInt32(); }
  float getFloat(const char *key) { return get(key).AsFloat(); }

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
  flexbuffers::Map options = flexbuffers::GetRoot(bytes).AsMap();
  // Keys that begin with an underscore were meant for the converter.
  for (size_t index = 0; index < options.size(); ++index)
    if (StringRef key = options.Keys()[index].AsKey(); !key.starts_with("_"))
      node.getReadTracker().expectAttribute(key, "the option " + key);
  return PostProcessor(node, options).build();
}

ArrayRef<OpEntry> getDetectionOps() {
  static const OpEntry ops[] = {
      {"NON_MAX_SUPPRESSION_V4", {5, 5, 2}, buildSuppression<false>},
      {"NON_MAX_SUPPRESSION_V5", {6, 6, 3}, buildSuppression<true>},
      {"TFLite_Detection_PostProcess",
       {3, 3, 4},
       buildPostProcess,
       "Custom op. Entries past the count are zero",
       Takes::StaticShapes},
  };
  return ops;
}

} // namespace nn::tflite
