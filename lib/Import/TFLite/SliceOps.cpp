// Ops that take parts of a tensor.

#include "OpTable.h"

#include "nn/Dialect/Decompose.h"

using namespace mlir;

namespace nn::tflite {

using PartlyKnown = SmallVector<std::optional<int64_t>>;

/// A list of indices is often packed from constants and run-time values.
static PartlyKnown readPartly(Value list) {
  PartlyKnown entries;
  if (std::optional<Shape> values = readIntegers(list)) {
    for (int64_t value : *values)
      entries.push_back(
          std::clamp(value, -kMaxDimension - 1, kMaxDimension + 1));
  } else if (auto concat = list.getDefiningOp<ConcatOp>();
             concat && rankOf(list) == 1) {
    for (Value part : concat.getInputs())
      entries.append(readPartly(part));
  } else {
    entries.resize(countElements(shapeOf(list)));
  }
  return entries;
}

static FailureOr<PartlyKnown> readPartly(Node &node, size_t index,
                                         StringRef role, int64_t count) {
  Value list = node.input(index);
  if (countElements(shapeOf(list)) == count && elementTypeOf(list).isInteger())
    return readPartly(list);
  if (succeeded(node.checkShape(list, role, count)))
    node.error() << role << " must hold integers";
  return failure();
}

/// Entry `entry` of the node's begin, with as many axes as its input.
static Value getBegin(Node &node, int64_t entry) {
  Value list = node.reshape(toIndices(node, node.input(1)),
                            {dimsOf(node.input(1)).product()});
  return node.reshape(sliceAxis(node, list, 0, entry, 1),
                      Shape(rankOf(node.input(0)), 1));
}

static LogicalResult buildSlice(Node &node) {
  Value input = node.input(0);
  int64_t rank = rankOf(input);
  FailureOr<PartlyKnown> begins = readPartly(node, 1, "the begin", rank);
  if (failed(begins))
    return failure();
  FailureOr<Shape> sizes = node.getInts(2, "the size", rank);
  Shape starts = llvm::map_to_vector(
      *begins, [](std::optional<int64_t> begin) { return begin.value_or(0); });
  if (failed(sizes) || failed(node.checkAtLeast(starts, "the begin", 0)))
    return failure();

  // The axes on which the slice moves at run time are taken whole at first.
  Shape outer = *sizes;
  for (auto [size, begin, length] : llvm::zip(outer, *begins, shapeOf(input))) {
    if (size == -1 && !begin)
      return node.refuseRunTimeShape("the begin of a size of -1");
    if (size == -1 || (!begin && size >= 0 && size < length))
      size = length - begin.value_or(0);
  }
  Value result = node.slice(input, starts, outer);
  for (auto [axis, size, begin] : llvm::enumerate(*sizes, *begins)) {
    if (begin || size == outer[axis])
      continue;
    Value first = getBegin(node, axis);
    if (!first)
      return failure();
    Value steps =
        node.convert(node.iota(size, axis, rank), elementTypeOf(first));
    result = node.make<GatherOp>(result, node.make<AddOp>(first, steps), axis);
  }
  return node.yield(result);
}

namespace {
/// One entry of a STRIDED_SLICE, which indexes as Python does.
struct SliceEntry {
  std::optional<int64_t> begin, end;
  int64_t stride = 1;
  enum { Range, Index, NewAxis, Ellipsis } kind = Range;
  /// An index that is known only at run time.
  Value index;
};
} // namespace

static FailureOr<SmallVector<SliceEntry>> readSliceEntries(Node &node) {
  const auto &options = node.options<StridedSliceOptions>();
  FailureOr<Shape> strides = node.getInts(3, "the strides");
  if (failed(strides))
    return failure();
  auto begins = readPartly(node, 1, "the begin", std::ssize(*strides));
  if (failed(begins))
    return failure();
  auto ends = readPartly(node, 2, "the end", std::ssize(*strides));
  if (failed(ends))
    return failure();

  SmallVector<SliceEntry> entries;
  for (auto [bit, begin, end, stride] :
       llvm::enumerate(*begins, *ends, *strides)) {
    auto isIn = [&](uint32_t mask) { return bit < 32 && (mask >> bit & 1); };
    SliceEntry &entry = entries.emplace_back();
    entry.stride = std::clamp(stride, -kMaxDimension, kMaxDimension);
    if (!isIn(options.begin_mask()))
      entry.begin = begin;
    if (!isIn(options.end_mask()) && end && (begin || !options.offset()))
      entry.end = options.offset() ? *begin + *end : *end;
    bool hasBegin = entry.begin || isIn(options.begin_mask());
    bool hasEnd = entry.end || isIn(options.end_mask());
    if (isIn(options.ellipsis_mask()))
      entry.kind = SliceEntry::Ellipsis;
    else if (isIn(options.new_axis_mask()))
      entry.kind = SliceEntry::NewAxis;
    else if (stride == 0)
      return node.error() << "the strides " << formatList(*strides)
                          << " must not be 0";
    else if (isIn(options.shrink_axis_mask()))
      entry.kind = SliceEntry::Index;
    else if (!hasBegin || !hasEnd)
      return node.refuseRunTimeShape(hasBegin ? "the end" : "the begin");
    if (entry.kind == SliceEntry::Index && !hasBegin)
      entry.index = getBegin(node, bit);
  }
  return entries;
}

/// Gives the axes that no entry names a whole range each, at the ellipsis or
/// else at the end.
static LogicalResult expandEllipsis(Node &node,
                                    SmallVector<SliceEntry> &entries) {
  auto isEllipsis = [](const SliceEntry &entry) {
    return entry.kind == SliceEntry::Ellipsis;
  };
  if (llvm::count_if(entries, isEllipsis) > 1)
    return node.error() << "there is more than one ellipsis";
  int64_t named = llvm::count_if(entries, [](const SliceEntry &entry) {
    return entry.kind == SliceEntry::Range || entry.kind == SliceEntry::Index;
  });
  int64_t rank = rankOf(node.input(0));
  if (named > rank)
    return node.error() << "it indexes " << named << " axes, but the input has "
                        << rank;
  entries.insert(llvm::find_if(entries, isEllipsis), rank - named,
                 SliceEntry());
  llvm::erase_if(entries, isEllipsis);
  return success();
}

/// The first element and the number of elements.
static std::pair<int64_t, int64_t> resolveRange(const SliceEntry &entry,
                                                int64_t length) {
  bool isForward = entry.stride > 0;
  int64_t low = isForward ? 0 : -1, high = low + length;
  auto resolve = [&](std::optional<int64_t> index, int64_t otherwise) {
    return index ? std::clamp(*index < 0 ? *index + length : *index, low, high)
                 : otherwise;
  };
  int64_t begin = resolve(entry.begin, isForward ? low : high);
  int64_t end = resolve(entry.end, isForward ? high : low);
  return {begin, std::max<int64_t>(
                     llvm::divideCeilSigned(end - begin, entry.stride), 0)};
}

static LogicalResult buildStridedSlice(Node &node) {
  FailureOr<SmallVector<SliceEntry>> entries = readSliceEntries(node);
  if (failed(entries) || failed(expandEllipsis(node, *entries)))
    return failure();
  Value input = node.input(0);
  Shape starts, sizes, strides, shape;
  for (const SliceEntry &entry : *entries) {
    if (entry.kind == SliceEntry::NewAxis) {
      shape.push_back(1);
      continue;
    }
    int64_t axis = std::ssize(starts), length = shapeOf(node.input(0))[axis];
    if (entry.index) {
      Value fromEnd =
          node.make<AddOp>(entry.index, node.like(entry.index, length));
      Value isNegative = node.compare(entry.index, Comparison::Less,
                                      node.like(entry.index, 0));
      input = node.make<GatherOp>(
          input, node.select(isNegative, fromEnd, entry.index), axis);
      starts.push_back(0);
      sizes.push_back(1);
      strides.push_back(1);
      continue;
    }
    auto [start, size] = resolveRange(entry, length);
    int64_t index = entry.begin.value_or(start);
    if (entry.kind == SliceEntry::Range)
      shape.push_back(size);
    else if (index < -length || index >= length)
      return node.error() << "index " << index << " is out of range for axis "
                          << axis << " of "
                          << formatList(shapeOf(node.input(0)));
    starts.push_back(start);
    sizes.push_back(entry.kind == SliceEntry::Range ? size : 1);
    strides.push_back(entry.stride);
  }
  return node.yield(
      node.reshape(node.slice(input, starts, sizes, strides), shape));
}

static LogicalResult buildReverse(Node &node) {
  Value input = node.input(0);
  FailureOr<Shape> axes = node.getInts(1, "the axes");
  if (failed(axes))
    return failure();
  Shape starts(rankOf(input), 0), strides(rankOf(input), 1);
  for (int64_t entry : *axes) {
    FailureOr<int64_t> axis = node.resolveAxis(entry, rankOf(input));
    if (failed(axis))
      return failure();
    starts[*axis] = shapeOf(input)[*axis] - 1;
    strides[*axis] = -1;
  }
  return node.yield(node.slice(input, starts, shapeOf(input), strides));
}

static SmallVector<Value> split(Node &node, Value input, int64_t axis,
                                ArrayRef<int64_t> lengths) {
  Shape starts(rankOf(input), 0), sizes(shapeOf(input));
  SmallVector<Value> parts;
  for (int64_t length : lengths) {
    sizes[axis] = length;
    parts.push_back(node.slice(input, starts, sizes));
    starts[axis] += length;
  }
  return parts;
}

static LogicalResult buildSplit(Node &node) {
  Value input = node.input(1);
  FailureOr<int64_t> axis = node.getAxis(0, rankOf(input));
  if (failed(axis))
    return failure();
  int64_t count = node.getResultCount(), length = shapeOf(input)[*axis];
  if (count == 0 || length % count != 0)
    return node.error() << "cannot split axis " << *axis << " of "
                        << formatList(shapeOf(input)) << " into " << count
                        << " equal parts";
  return node.yield(split(node, input, *axis, Shape(count, length / count)));
}

static LogicalResult buildSplitV(Node &node) {
  Value input = node.input(0);
  FailureOr<Shape> sizes = node.getInts(1, "the sizes", node.getResultCount());
  if (failed(sizes))
    return failure();
  FailureOr<int64_t> axis = node.getAxis(2, rankOf(input));
  if (failed(axis))
    return failure();
  Shape lengths = *sizes;
  int64_t whole = shapeOf(input)[*axis];
  if (auto *open = llvm::find(lengths, -1); open != lengths.end())
    *open += whole - llvm::sum_of(lengths);
  if (llvm::sum_of(lengths) != whole ||
      llvm::any_of(lengths, [](int64_t length) { return length < 0; }))
    return node.error() << "cannot split axis " << *axis << " of "
                        << formatList(shapeOf(input)) << " into sizes "
                        << formatList(*sizes);
  return node.yield(split(node, input, *axis, lengths));
}

static LogicalResult buildUnpack(Node &node) {
  Value input = node.input(0);
  FailureOr<int64_t> axis =
      node.resolveAxis(node.options<UnpackOptions>().axis(), rankOf(input));
  if (failed(axis))
    return failure();
  Shape shape(shapeOf(input));
  int64_t count = node.getResultCount();
  if (shape[*axis] != count)
    return node.error() << "cannot unpack axis " << *axis << " of "
                        << formatList(shape) << " into " << count << " results";
  shape.erase(shape.begin() + *axis);
  SmallVector<Value> parts = split(node, input, *axis, Shape(count, 1));
  for (Value &part : parts)
    part = node.reshape(part, shape);
  return node.yield(parts);
}

ArrayRef<OpEntry> getSliceOps() {
  static const OpEntry ops[] = {
      {"REVERSE_V2", {2}, buildReverse},
      {"SLICE", {3}, buildSlice, "The begin may be computed at run time"},
      {"SPLIT", {2, 2, Arity::kAny}, buildSplit},
      {"SPLIT_V", {3, 3, Arity::kAny}, buildSplitV},
      {"STRIDED_SLICE",
       {4},
       buildStridedSlice,
       "A single index may be computed at run time"},
      {"UNPACK", {1, 1, Arity::kAny}, buildUnpack},
  };
  return ops;
}

} // namespace nn::tflite
