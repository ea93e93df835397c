// Ops that take parts of a tensor.

#include "Import/TFLite/OpTable.h"
#include "nn/Builders/Movement.h"

using namespace mlir;

namespace nn::tflite {

static LogicalResult buildSlice(Node &node) {
  Value input = node.input(0);
  FailureOr<Dims> begins = node.getDims(1, "the begin", rankOf(input));
  if (failed(begins))
    return failure();
  FailureOr<Dims> sizes = node.getDims(2, "the size", rankOf(input));
  // The slice itself checks a begin that only a run knows.
  if (failed(sizes) ||
      (begins->isStatic() && failed(node.requireSizes(*begins, "the begin"))))
    return failure();
  for (auto [size, begin, length] : llvm::zip(*sizes, *begins, dimsOf(input))) {
    if (size == -1) {
      size = length - begin;
    } else if (!size.isStatic()) {
      node.checkRange(size, -1, kMaxDimension, "a size");
      size = resolveOpenSize(size, length - begin);
    }
  }
  return node.yield(node.slice(input, *begins, *sizes));
}

namespace {
/// One entry of a STRIDED_SLICE, which indexes as Python does.
struct SliceEntry {
  std::optional<Dim> begin, end;
  Dim stride = 1;
  enum { Range, Index, NewAxis, Ellipsis } kind = Range;
};
} // namespace

static FailureOr<SmallVector<SliceEntry>> readSliceEntries(Node &node) {
  auto options = node.options<StridedSliceOptions>();
  FailureOr<Dims> strides = node.getDims(3, "the strides");
  if (failed(strides))
    return failure();
  FailureOr<Dims> begins = node.getDims(1, "the begin", std::ssize(*strides));
  if (failed(begins))
    return failure();
  FailureOr<Dims> ends = node.getDims(2, "the end", std::ssize(*strides));
  if (failed(ends))
    return failure();

  uint32_t beginMask = NN_OPTION(options, begin_mask),
           endMask = NN_OPTION(options, end_mask),
           ellipsisMask = NN_OPTION(options, ellipsis_mask),
           newAxisMask = NN_OPTION(options, new_axis_mask),
           shrinkMask = NN_OPTION(options, shrink_axis_mask);
  SmallVector<SliceEntry> entries;
  for (auto [bit, begin, end, stride] :
       llvm::enumerate(*begins, *ends, *strides)) {
    auto isIn = [&](uint32_t mask) { return bit < 32 && (mask >> bit & 1); };
    SliceEntry &entry = entries.emplace_back();
    entry.stride = clampDim(stride, -kMaxDimension, kMaxDimension);
    if (!isIn(beginMask))
      entry.begin = begin;
    if (!isIn(endMask))
      entry.end = end;
    if (isIn(ellipsisMask))
      entry.kind = SliceEntry::Ellipsis;
    else if (isIn(newAxisMask))
      entry.kind = SliceEntry::NewAxis;
    else if (failed(node.requireAtMost({1}, {maxOf(stride, -stride)},
                                       "the strides " + formatList(*strides) +
                                           " must not be 0")))
      return failure();
    else if (isIn(shrinkMask))
      entry.kind = SliceEntry::Index;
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

static LogicalResult buildStridedSlice(Node &node) {
  FailureOr<SmallVector<SliceEntry>> entries = readSliceEntries(node);
  if (failed(entries) || failed(expandEllipsis(node, *entries)))
    return failure();
  Value input = node.input(0);
  bool endsAreOffsets = NN_OPTION(node.options<StridedSliceOptions>(), offset);
  Dims starts, sizes, strides, shape;
  for (SliceEntry &entry : *entries) {
    if (entry.kind == SliceEntry::NewAxis) {
      shape.push_back(1);
      continue;
    }
    int64_t axis = std::ssize(starts);
    Dim length = dimsOf(input)[axis];
    if (endsAreOffsets && entry.end)
      *entry.end += resolveRange(entry.begin, {}, entry.stride, length).first;
    auto [start, size] =
        resolveRange(entry.begin, entry.end, entry.stride, length);
    if (entry.kind == SliceEntry::Range) {
      shape.push_back(size);
    } else {
      Dim index = entry.begin.value_or(start);
      if (isAlwaysAtMost(length, maxOf(index, -1 - index)))
        return node.error()
               << "index " << index.str() << " is out of range for axis "
               << axis << " of " << formatList(dimsOf(input));
      node.checkRange(index, -length, length - 1,
                      "the index on axis " + Twine(axis));
      start = countFromEnd(index, length);
      size = 1;
    }
    starts.push_back(start);
    sizes.push_back(size);
    strides.push_back(entry.stride);
  }
  return node.yield(
      node.reshape(node.slice(input, starts, sizes, strides), shape));
}

static LogicalResult buildReverse(Node &node) {
  Value input = node.input(0);
  FailureOr<Shape> axes = node.getInts(1, "the axes");
  if (succeeded(axes))
    axes = node.resolveAxisSet(*axes, rankOf(input));
  if (failed(axes))
    return failure();
  Dims starts(rankOf(input), 0), strides(rankOf(input), 1);
  for (int64_t axis : *axes) {
    starts[axis] = dimsOf(input)[axis] - 1;
    strides[axis] = -1;
  }
  return node.yield(node.slice(input, starts, dimsOf(input), strides));
}

static std::string describeAxis(Value input, int64_t axis) {
  return "axis " + std::to_string(axis) + " of " + formatList(dimsOf(input));
}

static LogicalResult buildSplit(Node &node) {
  Value input = node.input(1);
  FailureOr<int64_t> axis = node.getAxis(0, rankOf(input));
  if (failed(axis))
    return failure();
  int64_t count = node.getResultCount();
  Dim length = dimsOf(input)[*axis], part = floorDiv(length, count);
  if (failed(node.requireEqual({part * count}, {length},
                               "cannot split " + describeAxis(input, *axis) +
                                   " into " + Twine(count) + " equal parts")))
    return failure();
  return node.yield(splitAxis(node, input, *axis, Dims(count, part)));
}

static LogicalResult buildSplitV(Node &node) {
  Value input = node.input(0);
  FailureOr<Dims> sizes = node.getDims(1, "the sizes", node.getResultCount());
  if (failed(sizes))
    return failure();
  FailureOr<int64_t> axis = node.getAxis(2, rankOf(input));
  if (failed(axis))
    return failure();
  Dims lengths = *sizes;
  Dim whole = dimsOf(input)[*axis], rest = whole - llvm::sum_of(lengths, Dim());
  for (Dim &length : lengths)
    length += equalFlag(length, -1) * rest;
  Dim sum = llvm::sum_of(lengths, Dim());
  if (failed(node.requireAtMost(Dims(lengths.size(), 0).join({sum, whole}),
                                lengths.join({whole, sum}),
                                "cannot split " + describeAxis(input, *axis) +
                                    " into sizes " + formatList(*sizes))))
    return failure();
  return node.yield(splitAxis(node, input, *axis, lengths));
}

static LogicalResult buildUnpack(Node &node) {
  Value input = node.input(0);
  FailureOr<int64_t> axis = node.resolveAxis(
      NN_OPTION(node.options<UnpackOptions>(), axis), rankOf(input));
  if (failed(axis))
    return failure();
  Dims shape = dimsOf(input);
  int64_t count = node.getResultCount();
  if (failed(node.requireEqual({shape[*axis]}, {count},
                               "cannot unpack " + describeAxis(input, *axis) +
                                   " into " + Twine(count) + " results")))
    return failure();
  shape.erase(shape.begin() + *axis);
  SmallVector<Value> parts = splitAxis(node, input, *axis, Dims(count, 1));
  for (Value &part : parts)
    part = node.reshape(part, shape);
  return node.yield(parts);
}

ArrayRef<OpEntry> getSliceOps() {
  static const OpEntry ops[] = {
      {"REVERSE_V2", {2}, buildReverse},
      {"SLICE", {3}, buildSlice},
      {"SPLIT", {2, 2, Arity::kAny}, buildSplit},
      {"SPLIT_V", {3, 3, Arity::kAny}, buildSplitV},
      {"STRIDED_SLICE", {4}, buildStridedSlice},
      {"UNPACK", {1, 1, Arity::kAny}, buildUnpack},
  };
  return ops;
}

} // namespace nn::tflite
