// Ops that reshape, reorder, join, repeat or pad tensors.

#include "OpTable.h"

#include "nn/Dialect/Decompose.h"

using namespace mlir;

namespace nn::tflite {

static FailureOr<Shape> getRequestedShape(Node &node) {
  if (node.input(1) && rankOf(node.input(1)) == 1)
    return node.getInts(1, "the shape");
  Shape shape = toList(node.options<ReshapeOptions>().new_shape());
  // Old converters could not write an empty list.
  return shape == Shape{0} ? Shape() : shape;
}

static LogicalResult buildReshape(Node &node) {
  Value input = node.input(0);
  FailureOr<Shape> requested = getRequestedShape(node);
  if (failed(requested))
    return failure();
  Shape shape = *requested;
  if (auto *open = llvm::find(shape, -1); open != shape.end()) {
    *open = 1;
    int64_t known = isWithinLimits(shape) ? countElements(shape) : 0;
    int64_t elements = countElements(shapeOf(input));
    if (known == 0 || elements % known != 0)
      return node.error() << "cannot reshape " << formatList(shapeOf(input))
                          << " to " << formatList(*requested);
    *open = elements / known;
  }
  return node.yield(node.reshape(input, shape));
}

static LogicalResult buildSqueeze(Node &node) {
  Value input = node.input(0);
  Shape listed = toList(node.options<SqueezeOptions>().squeeze_dims());
  Shape shape(shapeOf(input));
  constexpr int64_t dropped = -1;
  if (listed.empty())
    llvm::replace(shape, int64_t{1}, dropped);
  for (int64_t entry : listed) {
    FailureOr<int64_t> axis = node.resolveAxis(entry, rankOf(input));
    if (failed(axis))
      return failure();
    if (shapeOf(input)[*axis] != 1)
      return node.error() << "axis " << entry << " of "
                          << formatList(shapeOf(input))
                          << " does not have size 1";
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

static LogicalResult buildConcatenation(Node &node) {
  const auto &options = node.options<ConcatenationOptions>();
  FailureOr<int64_t> axis =
      node.resolveAxis(options.axis(), rankOf(node.input(0)));
  if (failed(axis))
    return failure();
  return node.yieldActivated(node.concat(node.getInputs(), *axis),
                             options.fused_activation_function());
}

static LogicalResult buildPack(Node &node) {
  Value first = node.input(0);
  FailureOr<int64_t> axis =
      node.resolveAxis(node.options<PackOptions>().axis(), rankOf(first) + 1);
  if (failed(axis))
    return failure();
  SmallVector<Value> parts;
  for (Value input : node.getInputs()) {
    if (shapeOf(input) != shapeOf(first))
      return node.error() << "the inputs must have one shape, not "
                          << formatList(shapeOf(first)) << " and "
                          << formatList(shapeOf(input));
    parts.push_back(insertAxis(node, input, *axis));
  }
  return node.yield(node.concat(parts, *axis));
}

static LogicalResult buildBroadcastTo(Node &node) {
  FailureOr<Shape> shape = node.getInts(1, "the shape");
  if (failed(shape))
    return failure();
  return node.yield(node.broadcast(node.input(0), *shape));
}

/// Broadcasts along a new axis before each one that repeats.
static LogicalResult buildTile(Node &node) {
  Value input = node.input(0);
  FailureOr<Shape> multiples = node.getInts(1, "the multiples", rankOf(input));
  if (failed(multiples) ||
      failed(node.checkAtLeast(*multiples, "the multiples", 0)))
    return failure();
  Shape once, repeated, merged;
  for (auto [size, multiple] : llvm::zip(shapeOf(input), *multiples)) {
    if (multiple != 1) {
      once.push_back(1);
      repeated.push_back(multiple);
    }
    once.push_back(size);
    repeated.push_back(size);
    merged.push_back(size * multiple);
  }
  Value copies = node.broadcast(node.reshape(input, once), repeated);
  return node.yield(node.reshape(copies, merged));
}

static LogicalResult yieldPadded(Node &node, PadMode mode) {
  Value input = node.input(0);
  FailureOr<Shape> pairs = node.getInts(1, "the paddings", 2 * rankOf(input));
  if (failed(pairs))
    return failure();
  Shape low, high;
  for (auto [index, amount] : llvm::enumerate(*pairs))
    (index % 2 ? high : low).push_back(amount);
  return node.yield(node.make<PadOp>(input, node.input(2), mode, low, high));
}

static LogicalResult buildPad(Node &node) {
  return yieldPadded(node, PadMode::Constant);
}

static LogicalResult buildMirrorPad(Node &node) {
  MirrorPadMode mode = node.options<MirrorPadOptions>().mode();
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
