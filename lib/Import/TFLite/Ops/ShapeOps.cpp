// Ops that reshape, reorder, join, repeat or pad tensors.

#include "Import/TFLite/OpTable.h"
#include "nn/Builders/Movement.h"
#include "nn/Dialect/Shape/SizeRules.h"

using namespace mlir;

namespace nn::tflite {

static FailureOr<Dims> getRequestedShape(Node &node) {
  // The input overrides the option.
  Shape shape = toList(NN_OPTION(node.options<ReshapeOptions>(), new_shape));
  if (node.input(1) && rankOf(node.input(1)) == 1)
    return node.getDims(1, "the shape");
  // Old converters could not write an empty list.
  return Dims(shape == Shape{0} ? Shape() : shape);
}

static LogicalResult buildReshape(Node &node) {
  Value input = node.input(0);
  FailureOr<Dims> requested = getRequestedShape(node);
  if (failed(requested))
    return failure();
  Dims shape = *requested;
  Dim elements = dimsOf(input).product();
  if (auto *open = llvm::find(shape, Dim(-1)); open != shape.end()) {
    *open = 1;
    Dim known = isWithinLimits(shape.getStatic()) ? shape.product() : 0;
    *open = floorDiv(elements, known);
    if (known == 0 || isNeverEqual(*open * known, elements))
      return node.error() << "cannot reshape " << formatList(dimsOf(input))
                          << " to " << formatList(*requested);
  } else if (llvm::any_of(shape, std::mem_fn(&Dim::dependsOnValues))) {
    shape = resolveOpenShape(node, shape, elements);
  }
  return node.yield(node.reshape(input, shape));
}

static LogicalResult buildSqueeze(Node &node) {
  Value input = node.input(0);
  Shape listed =
      toList(NN_OPTION(node.options<SqueezeOptions>(), squeeze_dims));
  Dims shape = dimsOf(input);
  const Dim dropped = -1;
  if (listed.empty()) {
    // The result's rank cannot depend on the run, so dynamic axes stay.
    for (auto [axis, size] : llvm::enumerate(shape))
      if (!size.isStatic() &&
          failed(node.requireEqual(
              {equalFlag(size, 1)}, {0},
              "axis " + Twine(axis) +
                  " is dynamic and has size 1, which would change the result's "
                  "rank; list the axes in squeeze_dims")))
        return failure();
    llvm::replace(shape, Dim(1), dropped);
  }
  for (int64_t entry : listed) {
    FailureOr<int64_t> axis = node.resolveAxis(entry, rankOf(input));
    if (failed(axis))
      return failure();
    if (failed(node.requireEqual({dimsOf(input)[*axis]}, {1},
                                 "axis " + Twine(entry) + " of " +
                                     formatList(dimsOf(input)) +
                                     " does not have size 1")))
      return failure();
    shape[*axis] = dropped;
  }
  llvm::erase(shape, dropped);
  return node.yield(node.reshape(input, shape));
}

static LogicalResult buildExpandDims(Node &node) {
  FailureOr<int64_t> axis = node.getAxis(1, rankOf(node.input(0)) + 1);
  if (failed(axis))
    return failure();
  return node.yield(insertAxis(node, node.input(0), *axis));
}

static LogicalResult buildTranspose(Node &node) {
  int64_t rank = rankOf(node.input(0));
  FailureOr<Shape> permutation = node.getInts(1, "the permutation", rank);
  if (failed(permutation))
    return failure();
  for (int64_t &entry : *permutation) {
    FailureOr<int64_t> axis = node.resolveAxis(entry, rank);
    if (failed(axis))
      return failure();
    entry = *axis;
  }
  return node.yield(node.transpose(node.input(0), *permutation));
}

/// The converter writes `list[i] = item` as `list[:i]`, `item` and
/// `list[i + 1:]`. Null for any other three parts.
static Value matchListUpdate(Node &node, Value first, Value item, Value last) {
  auto head = first.getDefiningOp<SliceOp>();
  auto tail = last.getDefiningOp<SliceOp>();
  if (!head || !tail || head.getInput() != tail.getInput())
    return {};
  Value list = head.getInput();
  Dims shape = dimsOf(list), rest = shape.dropFront();
  Dims zeros(shape.size(), 0), ones(shape.size(), 1), row = Dims{1}.join(rest);
  Dim index = tail.getStarts()[0] - 1;
  Dim before = resolveOpenSize(index, shape[0]);
  if (!index.dependsOnValues() || head.getStarts() != zeros ||
      head.getStrides() != ones || tail.getStrides() != ones ||
      head.getSizes() != Dims{before}.join(rest) ||
      tail.getSizes() != Dims{shape[0] - index - 1}.join(rest) ||
      tail.getStarts().dropFront() != zeros.dropFront() ||
      rankOf(item) != rankOf(list) || dimsOf(item)[0] != 1 ||
      !SizeRules().equal(dimsOf(item), row) ||
      failed(node.checkShape(item, "the item", row)))
    return {};
  node.checkRange(index, 0, shape[0] - 1, "the position in the list");
  Value position = node.sizes(node.getI32Type(), ones.getStatic(), {index});
  return node.make<ScatterOp>(list, position, node.reshape(item, row), 0,
                              ReductionAttr());
}

static LogicalResult buildConcatenation(Node &node) {
  auto options = node.options<ConcatenationOptions>();
  FailureOr<int64_t> axis =
      node.resolveAxis(NN_OPTION(options, axis), rankOf(node.input(0)));
  if (failed(axis))
    return failure();
  ArrayRef<Value> parts = node.getInputs();
  Value list = parts.size() == 3 && *axis == 0
                   ? matchListUpdate(node, parts[0], parts[1], parts[2])
                   : Value();
  return node.yieldActivated(list ? list : node.concat(parts, *axis),
                             NN_OPTION(options, fused_activation_function));
}

static LogicalResult buildPack(Node &node) {
  Value first = node.input(0);
  FailureOr<int64_t> axis = node.resolveAxis(
      NN_OPTION(node.options<PackOptions>(), axis), rankOf(first) + 1);
  if (failed(axis))
    return failure();
  SmallVector<Value> parts;
  for (Value input : node.getInputs()) {
    if (failed(node.requireEqual(dimsOf(first), dimsOf(input),
                                 "the inputs must have one shape, not " +
                                     formatList(dimsOf(first)) + " and " +
                                     formatList(dimsOf(input)))))
      return failure();
    parts.push_back(insertAxis(node, input, *axis));
  }
  return node.yield(node.concat(parts, *axis));
}

static LogicalResult buildBroadcastTo(Node &node) {
  FailureOr<Dims> shape = node.getDims(1, "the shape");
  if (failed(shape))
    return failure();
  return node.yield(node.broadcast(node.input(0), *shape));
}

static LogicalResult buildTile(Node &node) {
  Value input = node.input(0);
  FailureOr<Dims> multiples = node.getDims(1, "the multiples", rankOf(input));
  if (failed(multiples) ||
      failed(node.requireSizes(*multiples, "the multiples")))
    return failure();
  return node.yield(tile(node, input, *multiples));
}

static LogicalResult yieldPadded(Node &node, PadMode mode) {
  Value input = node.input(0);
  FailureOr<Dims> pairs = node.getDims(1, "the paddings", 2 * rankOf(input));
  if (failed(pairs))
    return failure();
  auto [low, high] = splitPairs(*pairs);
  return node.yield(node.make<PadOp>(input, node.input(2), mode, low, high));
}

static LogicalResult buildPad(Node &node) {
  return yieldPadded(node, PadMode::Constant);
}

static LogicalResult buildMirrorPad(Node &node) {
  MirrorPadMode mode = NN_OPTION(node.options<MirrorPadOptions>(), mode);
  if (mode == MirrorPadMode::REFLECT)
    return yieldPadded(node, PadMode::Reflect);
  if (mode == MirrorPadMode::SYMMETRIC)
    return yieldPadded(node, PadMode::Symmetric);
  return node.error() << "mode " << static_cast<int>(mode)
                      << " is not supported (REFLECT and SYMMETRIC are)";
}

ArrayRef<OpEntry> getShapeOps() {
  static const OpEntry ops[] = {
      {"BROADCAST_TO", {2}, buildBroadcastTo},
      {"CONCATENATION", {1, Arity::kAny}, buildConcatenation},
      {"EXPAND_DIMS", {2}, buildExpandDims},
      {"MIRROR_PAD", {2}, buildMirrorPad},
      {"PACK", {1, Arity::kAny}, buildPack},
      {"PAD", {2, 3}, buildPad},
      {"PADV2", {2, 3}, buildPad},
      {"RESHAPE", {1, 2}, buildReshape},
      {"SQUEEZE", {1}, buildSqueeze},
      {"TILE", {2}, buildTile},
      {"TRANSPOSE", {2}, buildTranspose},
  };
  return ops;
}

} // namespace nn::tflite
