// Ops that read or change a shape, and leave the elements as they are.

#include "Import/ONNX/OpTable.h"
#include "Import/ONNX/Ops/Utils/Conditional.h"
#include "Import/ONNX/Ops/Utils/RunTimeAxes.h"
#include "nn/Builders/Movement.h"

using namespace mlir;

namespace nn::onnx {

static LogicalResult buildShape(Node &node) {
  Dims shape = dimsOf(node.input(0));
  int64_t rank = std::ssize(shape);
  auto place = [&](int64_t axis) {
    return std::clamp<int64_t>(axis < 0 ? axis + rank : axis, 0, rank);
  };
  int64_t start = place(node.getInt("start"));
  int64_t count = std::max(place(node.getInt("end", rank)), start) - start;
  return node.yield(
      node.sizes(node.getI64Type(), count, shape.slice(start, count)));
}

static LogicalResult buildSize(Node &node) {
  return node.yield(
      node.sizes(node.getI64Type(), {}, {dimsOf(node.input(0)).product()}));
}

/// Whether only a run can tell if this entry of a shape is 0, -1 or a size. One
/// that comes from other shapes is taken as a size, which keeps it symbolic.
static bool isOpenEntry(Dim entry) {
  return entry.dependsOnValues() && !isAlwaysAtMost(0, entry);
}

/// Replaces each 0 by the input's size on that axis.
static Dims copySizes(Dims target, const Dims &source) {
  for (auto [entry, size] : llvm::zip(target, source))
    if (entry == 0 || isOpenEntry(entry))
      entry += equalFlag(entry, 0) * size;
  return target;
}

/// Equal sizes are left out of the division, so that a 0 among them is no harm.
static Dim divideSizes(Dims dividend, const Dims &divisor) {
  Dim rest = 1;
  for (Dim size : divisor) {
    if (auto *same = llvm::find(dividend, size); same != dividend.end())
      dividend.erase(same);
    else
      rest *= size;
  }
  return floorDiv(dividend.product(), rest);
}

static LogicalResult buildReshape(Node &node) {
  FailureOr<Dims> given = node.readList(1, "the shape");
  if (failed(given))
    return failure();
  Dims source = dimsOf(node.input(0));
  if (llvm::count(*given, Dim(-1)) > 1 || std::ssize(*given) > kMaxRank)
    return node.error() << "the shape " << formatList(*given)
                        << " may have one -1, and " << kMaxRank << " axes";
  Dims shape = node.getFlag("allowzero") ? *given : copySizes(*given, source);
  bool infersStatically = llvm::is_contained(*given, Dim(-1));

  // An inferred size counts as 1 until the others are known.
  Dims isInferred;
  for (auto [size, entry] : llvm::zip(shape, *given)) {
    bool isOpen = isOpenEntry(entry);
    if (isOpen || entry.isStatic())
      node.checkRange(entry, isOpen && infersStatically ? 0 : -1, kMaxDimension,
                      "a size");
    isInferred.push_back(isOpen && !infersStatically ? lessFlag(entry, 0)
                                                     : Dim(entry == -1));
    size += 2 * isInferred.back();
    if (isOpen)
      size = nameSize(node, size);
  }
  Dim rest = divideSizes(source, shape);
  for (auto [size, flag] : llvm::zip(shape, isInferred))
    size = flag.isStatic() ? size * sizeIf(node, flag, rest)
                           : nameSize(node, size + flag * (rest - 1));
  return node.yield(node.reshape(node.input(0), shape));
}

static LogicalResult buildFlatten(Node &node) {
  Dims shape = dimsOf(node.input(0));
  int64_t rank = std::ssize(shape);
  FailureOr<int64_t> axis = node.getInt("axis", 1);
  if (*axis != rank)
    axis = node.resolveAxis(*axis, rank);
  if (failed(axis))
    return failure();
  return node.yield(
      node.reshape(node.input(0), {shape.takeFront(*axis).product(),
                                   shape.dropFront(*axis).product()}));
}

/// Builds the rest of the graph both for `size` being 1 and for any other.
static LogicalResult branchOnUnitSize(Node &node, Dim size, Value isNotOne) {
  Scope &scope = node.getScope();
  auto buildRest = [&](GraphBuilder &b, bool isTaken, bool) {
    scope.getState().unitSizes.emplace_back(size, !isTaken);
    FailureOr<Operands> outputs = scope.importAgain(b);
    scope.getState().unitSizes.pop_back();
    return outputs;
  };
  return buildConditional(node, {isNotOne, buildRest,
                                 "Squeeze keeps an axis whose size is not 1",
                                 "Squeeze drops an axis whose size is 1",
                                 /*isImplicit=*/true});
}

static LogicalResult squeezeAll(Node &node) {
  // Each doubles the code that follows.
  constexpr size_t maxBranches = 3;
  const auto &unitSizes = node.getScope().getState().unitSizes;
  Dims kept;
  for (Dim size : dimsOf(node.input(0))) {
    const auto *known =
        std::ranges::find(unitSizes, size, &std::pair<Dim, bool>::first);
    if (size == 1 || (known != unitSizes.end() && known->second))
      continue;
    kept.push_back(size);
    if (known != unitSizes.end() || isNeverEqual(size, 1))
      continue;
    Value isNotOne = node.sizes(node.getI1Type(), {}, {size - 1});
    if (unitSizes.size() < maxBranches)
      return branchOnUnitSize(node, size, isNotOne);
    node.check(isNotOne, "Squeeze has no axes, and too many dynamic sizes that "
                         "may be 1; give it axes, or fix the sizes with "
                         "--input-shape");
  }
  return node.yield(node.reshape(node.input(0), kept));
}

static LogicalResult buildSqueeze(Node &node) {
  Dims shape = dimsOf(node.input(0));
  FailureOr<Dims> axes = readListOrAttribute(node, 1, "axes");
  if (succeeded(axes))
    axes = node.resolveRunTimeAxes(*axes, std::ssize(shape));
  if (failed(axes))
    return failure();
  if (axes->empty())
    return squeezeAll(node);
  for (auto [size, flag] :
       llvm::zip(shape, flagAxes(node, *axes, shape.size())))
    node.checkRange(sizeIf(node, flag, size), 1, 1,
                    "the size of a squeezed axis");
  return node.yield(
      node.reshape(node.input(0), withoutAxes(node, shape, *axes)));
}

static LogicalResult buildUnsqueeze(Node &node) {
  Dims shape = dimsOf(node.input(0));
  if (!node.input(1) && failed(node.require("axes")))
    return failure();
  FailureOr<Dims> axes = readListOrAttribute(node, 1, "axes");
  if (failed(axes))
    return failure();
  int64_t rank = std::ssize(shape) + std::ssize(*axes);
  if (rank > kMaxRank)
    return node.refuse() << "the result would have " << rank
                         << " axes, but at most " << kMaxRank
                         << " are supported";
  axes = node.resolveRunTimeAxes(*axes, rank);
  if (failed(axes))
    return failure();
  return node.yield(
      node.reshape(node.input(0), withUnitAxes(node, shape, *axes)));
}

static LogicalResult buildTranspose(Node &node) {
  Shape reversed =
      llvm::to_vector(llvm::reverse(llvm::seq(rankOf(node.input(0)))));
  return node.yield(
      node.transpose(node.input(0), node.getInts("perm", reversed)));
}

static LogicalResult buildExpand(Node &node) {
  FailureOr<Dims> target = node.readList(1, "the shape");
  if (failed(target))
    return failure();
  for (Dim &size : *target)
    size = requireSize(node, size, "a size");
  Dims source = dimsOf(node.input(0));
  std::optional<Dims> shape = broadcastShapes(source, *target);
  if (!shape)
    return node.error() << "cannot broadcast " << formatList(source) << " to "
                        << formatList(*target);
  // The op checks the input's sizes, but does not see those that were asked
  // for.
  for (auto [asked, size] : llvm::zip(*target, shape->takeBack(target->size())))
    if (asked != 1 && asked != size)
      node.checkRange(asked + equalFlag(asked, 1) * (size - 1), size, size,
                      "a size of the shape");
  return node.yield(node.broadcast(node.input(0), *shape));
}

static LogicalResult buildTile(Node &node) {
  FailureOr<Dims> repeats =
      node.readList(1, "the repeats", rankOf(node.input(0)));
  if (failed(repeats))
    return failure();
  for (Dim &count : *repeats)
    count = requireSize(node, count, "a repeat");
  return node.yield(tile(node, node.input(0), *repeats));
}

ArrayRef<OpEntry> getShapeOps() {
  static const OpEntry ops[] = {
      {"Expand", {2}, buildExpand, Floats::Stored},
      {"Flatten", {1}, buildFlatten, Floats::Stored},
      {"Reshape",
       {2},
       buildReshape,
       Floats::Stored,
       "A 0 that is a dynamic size of another tensor means 0, and copies "
       "nothing"},
      {"Shape", {1}, buildShape, Floats::Stored},
      {"Size", {1}, buildSize, Floats::Stored},
      {"Squeeze",
       {1, 2},
       buildSqueeze,
       Floats::Stored,
       "Without axes, it [branches](#control-flow) on whether a dynamic size "
       "is 1"},
      {"Tile", {2}, buildTile, Floats::Stored},
      {"Transpose", {1}, buildTranspose, Floats::Stored},
      {"Unsqueeze", {1, 2}, buildUnsqueeze, Floats::Stored},
  };
  return ops;
}

} // namespace nn::onnx
