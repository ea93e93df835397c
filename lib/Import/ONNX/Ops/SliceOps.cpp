// Ops that cut, join and pad.

#include "Import/ONNX/OpTable.h"
#include "Import/ONNX/Ops/Utils/RunTimeAxes.h"
#include "nn/Builders/Movement.h"
#include "nn/Dialect/Utils/Constants.h"

#include <numeric>

using namespace mlir;

namespace nn::onnx {

/// The axes that an input or attribute lists, or else the first `count`. An
/// input must have `length` of them, if that is given.
static FailureOr<Dims> readAxes(Node &node, size_t index, int64_t count,
                                std::optional<int64_t> length = std::nullopt) {
  FailureOr<Dims> axes = Dims(llvm::to_vector(llvm::seq(count)));
  if (node.input(index) && length)
    axes = node.readList(index, "the axes", *length);
  else if (node.input(index) || node.has("axes"))
    axes = readListOrAttribute(node, index, "axes");
  if (failed(axes))
    return failure();
  return node.resolveRunTimeAxes(*axes, rankOf(node.input(0)));
}

/// The first element and the count that Python's `start:end:step` takes.
static std::pair<Dim, Dim> resolveSlice(Node &node, Dim extent, Dim start,
                                        Dim end, Dim step) {
  Dim isBackward = lessFlag(step, 0);
  auto place = [&](Dim index, Dim least) {
    Dim placed =
        clampDim(countFromEnd(index, extent), least, extent - isBackward);
    bool isOpen = index.dependsOnValues() || !step.isStatic();
    return isOpen ? nameSize(node, placed + 1) - 1 : placed;
  };
  Dim first = start == 0 && isBackward == 0 ? 0 : place(start, 0);
  bool isWhole = first == 0 && step == 1 && isAlwaysAtMost(kMaxDimension, end);
  Dim count = isWhole
                  ? extent
                  : maxOf(ceilDiv(place(end, -isBackward) - first, step), 0);
  bool isOpen =
      !step.isStatic() || start.dependsOnValues() || end.dependsOnValues();
  return {first, isOpen ? nameSize(node, count) : count};
}

/// The static length of any of Slice's lists, which is that of all.
static std::optional<int64_t> findSliceCount(Node &node) {
  if (!node.input(1))
    return node.getInts("starts").size();
  for (size_t index : {1, 2, 3, 4})
    if (Value list = node.input(index); list && typeOf(list).hasStaticShape())
      return typeOf(list).getNumElements();
  return std::nullopt;
}

static LogicalResult buildSlice(Node &node) {
  if (!node.input(1) && failed(node.require("starts")))
    return failure();
  std::optional<int64_t> stated = findSliceCount(node);
  int64_t count = stated.value_or(rankOf(node.input(0)));
  // Lists of unknown length get entries that leave the other axes whole.
  auto read = [&](size_t index, StringRef name, int64_t whole) {
    Value list = node.input(index);
    if (!list || (node.input(3) && !stated))
      return readListOrAttribute(node, index, name);
    if (stated)
      return node.readList(index, ("the " + name).str(), count);
    Dim length = dimsOf(list).product(),
        first = dimsOf(node.input(1)).product();
    node.checkRange(length, first, minOf(first, count),
                    "the number of " + name);
    return node.readDims(
        node.make<PadOp>(node.reshape(list, {length}),
                         node.integers(elementTypeOf(list), {}, whole),
                         PadMode::Constant, Dims{0}, Dims{count - length}));
  };
  FailureOr<Dims> starts = read(1, "starts", 0);
  if (failed(starts))
    return failure();
  FailureOr<Dims> ends = read(2, "ends", kMaxDimension);
  FailureOr<Dims> axes = readAxes(node, 3, count, count);
  FailureOr<Dims> steps = node.input(4) ? read(4, "steps", 1) : Dims(count, 1);
  if (failed(ends) || failed(axes) || failed(steps))
    return failure();
  if (std::ssize(*ends) != count || std::ssize(*axes) != count)
    return node.error() << "there are " << count << " starts, but "
                        << ends->size() << " ends and " << axes->size()
                        << " axes";
  node.check(node.sizes(node.getI64Type(), count, *steps), "a step is 0");
  if (node.hasFailed())
    return failure();

  Dims sizes = dimsOf(node.input(0));
  Dims firsts = spreadOverAxes(node, *axes, *starts, Dims(sizes.size(), 0));
  Dims limits = spreadOverAxes(node, *axes, *ends, sizes);
  Dims strides = spreadOverAxes(node, *axes, *steps, Dims(sizes.size(), 1));
  for (auto [size, first, limit, stride] :
       llvm::zip(sizes, firsts, limits, strides)) {
    stride = clampDim(stride, -kMaxDimension, kMaxDimension);
    if (first != 0 || limit != size || stride != 1)
      std::tie(first, size) = resolveSlice(node, size, first, limit, stride);
  }
  return node.yield(node.slice(node.input(0), firsts, sizes, strides));
}

static FailureOr<Dims> getSplitSizes(Node &node, Dim extent) {
  int64_t count = node.getResultCount();
  if (node.input(1))
    return node.readList(1, "the sizes", count);
  if (node.has("split"))
    return Dims(node.getInts("split"));
  Dims sizes(count, ceilDiv(extent, count));
  if (node.has("num_outputs"))
    sizes.back() = extent - sizes.front() * (count - 1);
  return sizes;
}

static LogicalResult buildSplit(Node &node) {
  Value input = node.input(0);
  FailureOr<int64_t> axis = node.getAxis(0, rankOf(input));
  if (failed(axis))
    return failure();
  Dim extent = dimsOf(input)[*axis];
  FailureOr<Dims> sizes = getSplitSizes(node, extent);
  if (failed(sizes))
    return failure();
  int64_t count = node.getInt("num_outputs", std::ssize(*sizes));
  if (count != node.getResultCount())
    return node.refuse() << "splits into " << count << " parts, but has "
                         << node.getResultCount() << " outputs";
  Dim total = std::accumulate(sizes->begin(), sizes->end(), Dim(0));
  node.checkRange(total, extent, extent, "the sum of the parts' sizes");
  SmallVector<Value> parts;
  Dim start = 0;
  for (Dim given : *sizes) {
    Dim size = requireSize(node, given, "the size of a part");
    parts.push_back(sliceAxis(node, input, *axis, start, size));
    start += size;
  }
  return node.yield(parts);
}

static LogicalResult buildConcat(Node &node) {
  if (failed(node.require("axis")))
    return failure();
  // PyTorch lets an empty list join tensors of any shape.
  SmallVector<Value> parts = llvm::filter_to_vector(
      node.getInputs(), [](Value part) { return dimsOf(part) != Dims{0}; });
  if (parts.empty())
    parts.push_back(node.input(0));
  FailureOr<int64_t> axis = node.getAxis(0, rankOf(parts.front()));
  if (failed(axis))
    return failure();
  return node.yield(node.concat(parts, *axis));
}

/// Null for zero, which a convolution can take over.
static Value getPadValue(Node &node) {
  Value value = node.input(2);
  if (node.has("value"))
    value = node.like(node.input(0), node.getFloat("value"));
  return !value || isZeroConstant(value) ? Value() : node.reshape(value, {});
}

static PadMode getPadMode(Node &node) {
  return symbolizePadMode(
             node.getChoice("mode", {"constant", "reflect", "edge", "wrap"}))
      .value_or(PadMode::Constant);
}

/// A negative amount cuts elements off, before any are mirrored or repeated.
static Value padWithElements(Node &node, PadMode mode, Dims low, Dims high) {
  Dims cutLow, cutHigh;
  for (auto [before, after] : llvm::zip(low, high)) {
    cutLow.push_back(minOf(before, 0));
    cutHigh.push_back(minOf(after, 0));
    before = maxOf(before, 0);
    after = maxOf(after, 0);
  }
  Value kept = padOrCrop(node, node.input(0), cutLow, cutHigh, Value());
  return node.make<PadOp>(kept, Value(), mode, low, high);
}

static LogicalResult buildPad(Node &node) {
  int64_t rank = rankOf(node.input(0));
  std::optional<int64_t> pairs;
  if (Value pads = node.input(1); pads && typeOf(pads).hasStaticShape())
    pairs = typeOf(pads).getNumElements() / 2;
  FailureOr<Dims> axes = readAxes(node, 3, rank, pairs);
  if (failed(axes))
    return failure();
  int64_t count = std::ssize(*axes);
  FailureOr<Dims> pads = node.input(1) ? node.readList(1, "the pads", 2 * count)
                                       : Dims(node.getInts("pads"));
  if (failed(pads) || failed(node.checkLength(*pads, "the pads", 2 * count)))
    return failure();
  Dims low = spreadOverAxes(node, *axes, pads->takeFront(count), Dims(rank, 0));
  Dims high = spreadOverAxes(node, *axes, pads->takeBack(count), Dims(rank, 0));
  PadMode mode = getPadMode(node);
  Value filler = getPadValue(node);
  return node.yield(mode == PadMode::Constant
                        ? padOrCrop(node, node.input(0), low, high, filler)
                        : padWithElements(node, mode, low, high));
}

static LogicalResult buildCenterCropPad(Node &node) {
  Dims shape = dimsOf(node.input(0));
  int64_t rank = std::ssize(shape);
  FailureOr<Shape> axes = node.resolveAxes(
      node.getInts("axes", llvm::to_vector(llvm::seq(rank))), rank);
  if (failed(axes))
    return failure();
  FailureOr<Dims> sizes = node.readList(1, "the shape", std::ssize(*axes));
  if (failed(sizes))
    return failure();
  Dims low(rank, 0), high(rank, 0);
  for (auto [axis, size] : llvm::zip(*axes, *sizes)) {
    Dim growth = requireSize(node, size, "a size") - shape[axis];
    low[axis] = floorDiv(maxOf(growth, 0), 2) - floorDiv(maxOf(-growth, 0), 2);
    high[axis] = growth - low[axis];
  }
  return node.yield(padOrCrop(node, node.input(0), low, high, Value()));
}

ArrayRef<OpEntry> getSliceOps() {
  static const OpEntry ops[] = {
      {"CenterCropPad", {2}, buildCenterCropPad, Floats::Stored},
      {"Concat", {1, Arity::kAny}, buildConcat, Floats::Stored},
      {"Pad",
       {1, 4},
       buildPad,
       Floats::Stored,
       "`reflect` adds fewer elements than the axis has"},
      {"Slice", {1, 5}, buildSlice, Floats::Stored},
      {"Split", {1, 2, Arity::kAny}, buildSplit, Floats::Stored},
  };
  return ops;
}

} // namespace nn::onnx
