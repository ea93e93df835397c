// Operations that only move elements.

#include "Import/NNAPI/OpTable.h"
#include "nn/Builders/Indexing.h"

using namespace mlir;

namespace nn::nnapi {

static int64_t getRank(const Node &node) {
  return std::ssize(node.getShape(0));
}

static Dims readShape(Node &node, size_t index) {
  return node.readDims(node.input(index)).value_or(Dims());
}

static LogicalResult buildReshape(Node &node) {
  Dims shape = readShape(node, 1);
  Dim openCount = 0;
  for (Dim size : shape)
    openCount += lessFlag(size, 0);
  node.checkRange(openCount, 0, 1, "the number of sizes that are -1");
  shape = resolveOpenShape(node, shape, node.getShape(0).product());
  return node.yield(node.input(0).reshape(shape));
}

static LogicalResult buildSqueeze(Node &node) {
  Dims shape = node.getShape(0), kept;
  Shape axes = node.has(1) ? node.getAxes(1, shape.size()) : Shape();
  for (int64_t axis : axes)
    shape[axis] = 1;
  node.expectShape(0, "the input", shape);
  node.require(node.has(1) || shape.isStatic(),
               "it needs axes for an input whose shape changes during a run");
  for (auto [axis, size] : llvm::enumerate(shape))
    if (node.has(1) ? !llvm::is_contained(axes, axis) : size != 1)
      kept.push_back(size);
  return node.yield(node.input(0).reshape(kept));
}

static LogicalResult buildExpandDims(Node &node) {
  return node.yield(node.input(0).expand(node.getAxis(1, getRank(node) + 1)));
}

static LogicalResult buildTranspose(Node &node) {
  return node.yield(node.input(0).transpose(
      node.has(1) ? node.getInts(1, "the permutation")
                  : Shape(llvm::reverse(axesBetween(0, getRank(node))))));
}

static LogicalResult buildConcatenation(Node &node) {
  size_t count = node.countInputs() - 1;
  Values parts;
  for (size_t index : llvm::seq(count))
    parts.push_back(node.input(index));
  return node.yield(
      node.concat(parts, node.getInt(count, "the axis", 0, getRank(node) - 1)));
}

static LogicalResult buildPack(Node &node) {
  Dims shape = node.getShape(1);
  int64_t axis = node.getInt(0, "the axis", 0, std::ssize(shape));
  Values parts;
  for (size_t index = 1; index < node.countInputs(); ++index) {
    node.expectShape(index, "each input", shape);
    parts.push_back(node.input(index).expand(axis));
  }
  return node.yield(node.concat(parts, axis));
}

static LogicalResult buildSplit(Node &node) {
  int64_t axis = node.getAxis(1, getRank(node)), count = node.countOutputs();
  node.getInt(2, "the number of parts", count, count);
  Dim length = node.divide(node.getShape(0)[axis], count, "the axis's size");
  return node.yield(splitAxis(node, node.input(0), axis, Dims(count, length)));
}

static LogicalResult buildSlice(Node &node) {
  Dims starts = node.getDims(1, "the begin", {getRank(node)});
  Dims sizes = node.getDims(2, "the size", {getRank(node)});
  for (auto [start, size, length] :
       llvm::zip(starts, sizes, node.getShape(0))) {
    node.checkRange(start, 0, length, "a begin");
    node.checkRange(size, -1, kMaxDimension, "a size");
    size = resolveOpenSize(size, length - start);
  }
  return node.yield(node.slice(node.input(0), starts, sizes));
}

static LogicalResult buildStridedSlice(Node &node) {
  int64_t rank = getRank(node);
  Dims begins = node.getDims(1, "the begin", {rank});
  Dims ends = node.getDims(2, "the end", {rank});
  node.expectShape(3, "the strides", {rank});
  Shape strides = node.getInts(3, "the strides");
  if (!node.require(!llvm::is_contained(strides, 0), "a stride cannot be 0"))
    return failure();
  Dims starts, sizes, shape;
  for (auto [axis, length] : llvm::enumerate(node.getShape(0))) {
    auto isIn = [&](size_t mask) {
      return (node.getInt(mask, "a mask") >> axis & 1) != 0;
    };
    auto [start, size] =
        resolveRange(isIn(4) ? std::nullopt : std::optional(begins[axis]),
                     isIn(5) ? std::nullopt : std::optional(ends[axis]),
                     strides[axis], length);
    if (isIn(6)) {
      node.require(strides[axis] > 0,
                   "an axis that is removed needs a positive stride");
      node.checkRange(size, 1, 1, "the length of an axis that is removed");
      size = 1;
    } else {
      shape.push_back(size);
    }
    starts.push_back(start);
    sizes.push_back(size);
  }
  return node.yield(
      node.reshape(node.slice(node.input(0), starts, sizes, strides), shape));
}

static LogicalResult buildGather(Node &node) {
  int64_t axis = node.getAxis(1, getRank(node));
  Value indices = node.input(2);
  node.checkRange(indices, 0, node.getShape(0)[axis] - 1, "an index");
  return node.yield(take(node, node.input(0), indices, axis));
}

static LogicalResult buildTile(Node &node) {
  Dims multiples = node.getDims(1, "the multiples", {getRank(node)});
  return node.yield(tile(node, node.input(0), multiples));
}

static LogicalResult buildReverse(Node &node) {
  node.expectShape(1, "the axis", {1});
  int64_t axis = node.getInt(1, "the axis", 0, getRank(node) - 1);
  return node.yield(reverseAxis(node, node.input(0), axis));
}

static LogicalResult pad(Node &node, PadMode mode, Value filler) {
  auto [low, high] =
      splitPairs(node.getDims(1, "the paddings", {getRank(node), 2}));
  return node.yield(node.make<PadOp>(node.input(0), filler, mode, low, high));
}

static LogicalResult buildPad(Node &node) {
  const Operand &operand = node.describeInput(0);
  Expr filler = node.input(2);
  if (filler && operand.isQuantized())
    filler = (filler.toReal() - Dim(operand.zeroPoint)) * operand.scale;
  return pad(node, PadMode::Constant, filler);
}

static LogicalResult buildMirrorPad(Node &node) {
  bool repeatsEdge = node.getInt(2, "the mode", 0, 1) == 1;
  return pad(node, repeatsEdge ? PadMode::Symmetric : PadMode::Reflect, {});
}

static LogicalResult buildChannelShuffle(Node &node) {
  Dims shape = node.getShape(0);
  int64_t groups = node.getInt(1, "the number of groups", 1);
  int64_t axis = node.getAxis(2, shape.size());
  Dims split{shape.takeFront(axis).product(), groups,
             node.divide(shape[axis], groups, "the axis's size"),
             shape.dropFront(axis + 1).product()};
  return node.yield(
      node.input(0).reshape(split).transpose({0, 2, 1, 3}).reshape(shape));
}

static LogicalResult buildFill(Node &node) {
  Dims shape = readShape(node, 0);
  return node.yield(node.input(1).broadcast(shape));
}

static LogicalResult buildRank(Node &node) {
  return node.yield(node.integers(node.getI32Type(), {}, getRank(node)));
}

ArrayRef<OpEntry> getMovementOps() {
  static const OpEntry ops[] = {
      {ANEURALNETWORKS_CHANNEL_SHUFFLE, buildChannelShuffle},
      {ANEURALNETWORKS_CONCATENATION, buildConcatenation},
      {ANEURALNETWORKS_EXPAND_DIMS, buildExpandDims},
      {ANEURALNETWORKS_FILL, buildFill},
      {ANEURALNETWORKS_GATHER, buildGather},
      {ANEURALNETWORKS_MIRROR_PAD, buildMirrorPad},
      {ANEURALNETWORKS_PACK, buildPack},
      {ANEURALNETWORKS_PAD, buildPad},
      {ANEURALNETWORKS_PAD_V2, buildPad},
      {ANEURALNETWORKS_RANK, buildRank},
      {ANEURALNETWORKS_RESHAPE, buildReshape},
      {ANEURALNETWORKS_REVERSE, buildReverse},
      {ANEURALNETWORKS_SLICE, buildSlice},
      {ANEURALNETWORKS_SPLIT, buildSplit},
      {ANEURALNETWORKS_SQUEEZE, buildSqueeze},
      {ANEURALNETWORKS_STRIDED_SLICE, buildStridedSlice},
      {ANEURALNETWORKS_TILE, buildTile},
      {ANEURALNETWORKS_TRANSPOSE, buildTranspose},
  };
  return ops;
}

} // namespace nn::nnapi
