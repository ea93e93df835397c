// The ops of ai.onnx.ml that prepare a network's input, or label its output.

#include "Import/ONNX/OpTable.h"
#include "Import/ONNX/Ops/Utils/Indices.h"
#include "Import/ONNX/Ops/Utils/MatMul.h"
#include "nn/Builders/Expr.h"
#include "nn/Builders/Indexing.h"
#include "nn/Builders/Reductions.h"

using namespace mlir;

namespace nn::onnx {

static Expr getFloatList(Node &node, StringRef name) {
  SmallVector<float> values = node.getFloats(name);
  return {node, node.floats(std::ssize(values), values)};
}

static Expr getIntegerList(Node &node, StringRef name) {
  Shape values = node.getExactInts(name);
  return {node, node.integers(node.getI64Type(), std::ssize(values), values)};
}

/// A value for each feature, or one for all, in the type of `x`.
static Expr perFeature(Expr list, Expr x) {
  if (!list || !x)
    return x.with(Value());
  return (dimsOf(list)[0] == 1 ? list.reshape({}) : list).as(elementTypeOf(x));
}

/// Most of these ops give float32, whatever they take.
static LogicalResult yieldReal(Node &node, Expr result) {
  return node.yield(Value(result.toReal()));
}

/// A list is one sample.
static Expr getSamples(Node &node, Value input) {
  if (failed(node.checkMinRank(input, "the input", 1)))
    return {node, {}};
  Dims shape = dimsOf(input);
  return Expr(node, input)
      .toReal()
      .reshape({shape.size() == 1 ? 1 : shape[0],
                shape.dropFront(shape.size() > 1).product()});
}

static LogicalResult buildScaler(Node &node) {
  Expr x(node, node.input(0));
  x = isFloat(x) ? x : x.toReal();
  if (node.has("offset"))
    x = x - perFeature(getFloatList(node, "offset"), x);
  if (node.has("scale"))
    x = x * perFeature(getFloatList(node, "scale"), x);
  return yieldReal(node, x);
}

static LogicalResult buildNormalizer(Node &node) {
  StringRef norm = node.getChoice("norm", {"MAX", "L1", "L2"});
  Expr x = getSamples(node, node.input(0));
  Expr divisor = norm == "MAX"  ? x.reduce(Reduction::Max, 1)
                 : norm == "L1" ? x.apply<AbsOp>().sum(1)
                                : x.pow(2).sum(1).pow(0.5);
  return yieldReal(
      node,
      x.where(divisor.equals(0), x / divisor).reshape(dimsOf(node.input(0))));
}

static LogicalResult buildBinarizer(Node &node) {
  Expr x(node, node.input(0));
  Expr isAbove = x.as(node.getF64Type()) > node.getFloat("threshold");
  return node.yield(Value(isAbove.as(elementTypeOf(x))));
}

/// NaN matches NaN.
static Expr matches(Expr x, Expr key) {
  return x.equals(key).apply<OrOp>(x.is(Comparison::NotEqual, x) &
                                   key.is(Comparison::NotEqual, key));
}

static LogicalResult buildImputer(Node &node) {
  Expr x(node, node.input(0));
  Expr real = x.with(node.getFloat("replaced_value_float"));
  Expr whole(node, node.integers(elementTypeOf(x), {},
                                 node.getExactInt("replaced_value_int64")));
  StringRef name = isFloat(x) ? "imputed_value_floats" : "imputed_value_int64s";
  if (failed(node.require(name)))
    return failure();
  Expr values =
      isFloat(x) ? getFloatList(node, name) : getIntegerList(node, name);
  return node.yield(Value(
      perFeature(values, x).where(matches(x, isFloat(x) ? real : whole), x)));
}

static LogicalResult buildArrayFeatureExtractor(Node &node) {
  Value x = node.input(0);
  if (failed(node.checkMinRank(x, "the input", 1)))
    return failure();
  node.checkRange(node.input(1), 0, dimsOf(x).back() - 1, "an index");
  int64_t last = std::max<int64_t>(rankOf(x) - 1, 1);
  return node.yield(take(node, rankOf(x) == 1 ? insertAxis(node, x, 0) : x,
                         flatten(node, node.input(1)), last));
}

static LogicalResult buildFeatureVectorizer(Node &node) {
  Shape widths = node.getInts("inputdimensions");
  if (widths.size() != node.getInputs().size())
    return node.error() << "needs one of 'inputdimensions' for each input";
  SmallVector<Value> parts;
  for (auto [input, width] : llvm::zip(node.getInputs(), widths))
    if (Value samples = getSamples(node, input))
      parts.push_back(padOrCrop(node, samples, {0, 0},
                                {0, width - dimsOf(samples)[1]}, {}));
  return node.yield(node.concat(parts, 1));
}

static LogicalResult buildOneHotEncoder(Node &node) {
  if (failed(node.require("cats_int64s")))
    return failure();
  int64_t rank = rankOf(node.input(0));
  Expr isCategory = Expr(node, node.input(0))
                        .as(node.getI64Type())
                        .expand(rank)
                        .equals(getIntegerList(node, "cats_int64s"));
  if (!node.getFlag("zeros", true))
    node.check(isCategory.reduce(Reduction::Max, rank),
               "OneHotEncoder has a value that is none of its categories");
  return yieldReal(node, isCategory);
}

/// `role` is "keys" or "values".
static Expr getLabels(Node &node, const std::string &role) {
  if (node.has(role + "_tensor"))
    return {node, flatten(node, node.getTensor(role + "_tensor").tensor)};
  if (node.has(role + "_floats"))
    return getFloatList(node, role + "_floats");
  if (!node.has(role + "_int64s"))
    node.refuse() << "needs " << role << " that are numbers";
  return getIntegerList(node, role + "_int64s");
}

static LogicalResult buildLabelEncoder(Node &node) {
  Expr keys = getLabels(node, "keys"), values = getLabels(node, "values");
  if (node.hasFailed())
    return failure();
  // Only the default of the values' type counts.
  node.ignore({"default_string"});
  Value real = values.with(node.getFloat("default_float", -0.0F));
  Value whole = node.integers(elementTypeOf(values), {},
                              node.getExactInt("default_int64", -1));
  Value otherwise =
      node.has("default_tensor")
          ? node.reshape(node.getTensor("default_tensor").tensor, {})
      : isFloat(values) ? real
                        : whole;
  int64_t rank = rankOf(node.input(0));
  Dim count = dimsOf(keys)[0];
  // Of equal keys, the last one counts.
  Expr found =
      Expr(node, node.iota(count))
          .where(matches(Expr(node, node.input(0)).expand(rank), keys), -1)
          .reduce(Reduction::Max, rank)
          .reshape(dimsOf(node.input(0)));
  values = values.with(
      take(node, node.withShape(values, "the values", {count}), found, 0));
  return node.yield(Value(values.where(found >= 0, otherwise)));
}

/// [samples, count]
static Expr scoreLinearly(Node &node, Dim count) {
  Expr x = getSamples(node, node.input(0)),
       weights = getFloatList(node, "coefficients");
  if (node.hasFailed())
    return x.with(Value());
  weights = weights.reshape({count, floorDiv(dimsOf(weights)[0], count)});
  Expr scores(node, multiplyMatrices(node, x, weights.transpose({1, 0})));
  return node.has("intercepts") ? scores + getFloatList(node, "intercepts")
                                : scores;
}

static LogicalResult buildLinearRegressor(Node &node) {
  int64_t targets = node.getInt("targets", 1);
  node.getChoice("post_transform", {"NONE"});
  if (failed(node.checkAtLeast(targets, "targets", 1)))
    return failure();
  return yieldReal(node, scoreLinearly(node, targets));
}

static LogicalResult buildLinearClassifier(Node &node) {
  // It tells how the model was trained.
  node.ignore({"multi_class"});
  StringRef transform =
      node.getChoice("post_transform", {"NONE", "LOGISTIC", "SOFTMAX"});
  if (failed(node.require("classlabels_ints")))
    return failure();
  int64_t classes = std::ssize(node.getInts("classlabels_ints"));
  if (classes < 2 || std::ssize(node.getFloats("intercepts")) != classes)
    return node.refuse()
           << "needs two or more classes, with an intercept for each";
  Expr scores = scoreLinearly(node, classes);
  Value best =
      removeAxis(node, findExtreme(node, scores, Reduction::Max, 1), 1);
  return node.yield(
      {take(node, getIntegerList(node, "classlabels_ints"), best, 0),
       transform == "LOGISTIC"  ? scores.apply<SigmoidOp>()
       : transform == "SOFTMAX" ? node.make<SoftmaxOp>(scores, 1)
                                : scores});
}

static OpEntry classical(StringRef name, Arity arity,
                         LogicalResult (*build)(Node &), StringRef notes = "") {
  return {name, arity, build, Floats::Stored, notes, kClassical};
}

ArrayRef<OpEntry> getFeatureOps() {
  constexpr StringLiteral kNumbers = "Not of strings";
  static const OpEntry ops[] = {
      classical("ArrayFeatureExtractor", {2}, buildArrayFeatureExtractor),
      classical("Binarizer", {1}, buildBinarizer),
      classical("FeatureVectorizer", {1, Arity::kAny}, buildFeatureVectorizer),
      classical("Imputer", {1}, buildImputer),
      classical("LabelEncoder", {1}, buildLabelEncoder, kNumbers),
      classical("LinearClassifier", {1, 1, 2}, buildLinearClassifier,
                "Integer labels, with a score for each, and not `SOFTMAX_ZERO` "
                "or `PROBIT`"),
      classical("LinearRegressor", {1}, buildLinearRegressor,
                "No `post_transform`"),
      classical("Normalizer", {1}, buildNormalizer),
      classical("OneHotEncoder", {1}, buildOneHotEncoder, kNumbers),
      classical("Scaler", {1}, buildScaler),
  };
  return ops;
}

} // namespace nn::onnx
