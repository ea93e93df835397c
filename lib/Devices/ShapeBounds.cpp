#include "nn/Devices/ShapeBounds.h"

#include "Json.h"
#include "nn/Dialect/IR/Ops.h"

using namespace mlir;
using namespace nn;

bool Bound::admits(Dim size) const {
  if (!size.isStatic())
    return values.empty() && multiple == 1 &&
           (min == 0 || isAlwaysAtMost(min, size)) &&
           (max == INT64_MAX || isAlwaysAtMost(size, max));
  int64_t value = size.getStatic();
  return (values.empty() || llvm::is_contained(values, value)) &&
         min <= value && value <= max && value % multiple == 0;
}

static bool isGiven(const JsonNode &node) { return node && !node->getAsNull(); }

static int64_t readSize(const JsonNode &node, int64_t least = 0) {
  int64_t size = node->getAsInteger().value_or(-1);
  if (size < least)
    node.error() << "expected a whole number from " << least << " up, not "
                 << node.spelling();
  return std::max(size, least);
}

static Bound readBound(const JsonNode &node) {
  Bound bound;
  if (!isGiven(node))
    return bound;
  if (node->getAsArray()) {
    for (const JsonNode &value : node.choices())
      bound.values.push_back(readSize(value));
  } else if (node->getAsObject()) {
    node.checkKeys({}, {"min", "max", "multiple_of"});
    if (node["min"])
      bound.min = readSize(node["min"]);
    if (node["max"])
      bound.max = readSize(node["max"], bound.min);
    if (node["multiple_of"])
      bound.multiple = readSize(node["multiple_of"], 1);
  } else {
    bound.values = {readSize(node)};
  }
  return bound;
}

static ShapePattern readPattern(const JsonNode &node) {
  if (!isGiven(node))
    return std::nullopt;
  std::vector<Bound> axes;
  for (const JsonNode &axis : node.elements())
    axes.push_back(readBound(axis));
  return axes;
}

template <typename... Ops>
static bool mayName(StringRef name) {
  return name == "*" || ((name == Ops::getOperationName()) || ...);
}

ShapeBounds ShapeBounds::read(const JsonNode &node, StringRef opName) {
  node.checkKeys({},
                 {"filter", "groups", "rank", "elements", "inputs", "output"});
  ShapeBounds bounds{.filter = readPattern(node["filter"]),
                     .groups = readBound(node["groups"]),
                     .rank = readBound(node["rank"]),
                     .elements = readBound(node["elements"]),
                     .inputs = {},
                     .output = readPattern(node["output"])};
  for (const JsonNode &input : node["inputs"].elements())
    bounds.inputs.push_back(readPattern(input));

  bool hasGroups = mayName<Conv2DOp, DepthwiseConv2DOp>(opName);
  if (node["groups"] && !hasGroups)
    node["groups"].error() << opName.str() << " has no groups";
  if (bounds.filter && !hasGroups &&
      !mayName<TransposeConv2DOp, MaxPool2DOp, AvgPool2DOp>(opName))
    node["filter"].error() << opName.str() << " has no filter or window";
  else if (bounds.filter && node["filter"]->getAsArray() &&
           bounds.filter->size() != 2)
    node["filter"].error() << "must bound the height and then the width, as in "
                              "[{\"max\": 5}, {\"max\": 5}]";
  return bounds;
}

static bool matches(const ShapePattern &pattern, const Dims &shape) {
  return !pattern || llvm::equal(*pattern, shape, std::mem_fn(&Bound::admits));
}

static std::optional<Dims> getFilterSize(Operation *op) {
  if (isa<Conv2DOp, DepthwiseConv2DOp, TransposeConv2DOp>(op))
    return dimsOf(op->getOperand(1)).slice(1, 2);
  if (isa<MaxPool2DOp, AvgPool2DOp>(op))
    return Dims(op->getAttrOfType<DenseI64ArrayAttr>("window").asArrayRef());
  return std::nullopt;
}

static std::optional<Dim> countGroups(Operation *op) {
  if (auto conv = dyn_cast<Conv2DOp>(op))
    return floorDiv(dimsOf(conv.getInput())[3], dimsOf(conv.getFilter())[3]);
  if (auto depthwise = dyn_cast<DepthwiseConv2DOp>(op))
    return dimsOf(depthwise.getInput())[3];
  return std::nullopt;
}

std::string ShapeBounds::findExcess(Operation *op) const {
  if (std::optional<Dims> size = getFilterSize(op);
      size && !matches(filter, *size))
    return "a filter of " + formatList(*size);
  if (std::optional<Dim> count = countGroups(op);
      count && !groups.admits(*count))
    return count->str() + (*count == 1 ? " group" : " groups");

  int64_t highestRank = 0;
  for (Value tensor :
       llvm::concat<Value>(op->getOperands(), op->getResults())) {
    highestRank = std::max(highestRank, rankOf(tensor));
    if (!elements.admits(dimsOf(tensor).product()))
      return "the elements of a tensor of " + formatList(dimsOf(tensor));
  }
  if (!rank.admits(highestRank))
    return "rank " + std::to_string(highestRank);

  for (auto [pattern, input] : llvm::zip(inputs, op->getOpOperands()))
    if (!matches(pattern, dimsOf(input.get())))
      return "input " + std::to_string(input.getOperandNumber()) +
             " of shape " + formatList(dimsOf(input.get()));
  for (Value result : op->getResults())
    if (!matches(output, dimsOf(result)))
      return "an output of shape " + formatList(dimsOf(result));
  return {};
}
