// Operations that only move elements.

#include "Node.h"

#include "nn/Builders/Layers.h"

using namespace mlir;

namespace nn::nnapi {

static int64_t getRank(const Node &node) {
  return std::ssize(node.getShape(0));
}

static Dims readShape(Node &node, size_t index) {
  return node.readDims(node.input(index)).value_or(Dims());
}

/// `size`, or `open` where that is -1.
static Dim orIfOpen(Node &node, Dim size, Dim open) {
  node.checkRange(size, -1, kMaxDimension, "a size");
  return maxOf(size, lessFlag(size, 0) * open);
}

static Results buildReshape(Node &node) {
  Dims shape = readShape(node, 1);
  Dim given = 1, openCount = 0;
  for (Dim size : shape) {
    given *= maxOf(size, -size);
    openCount += lessFlag(size, 0);
  }
  node.checkRange(openCount, 0, 1, "the number of sizes that are -1");
  for (Dim &size : shape)
    size = orIfOpen(node, size, floorDiv(node.getShape(0).product(), given));
  return node.input(0).reshape(shape);
}

static Results buildSqueeze(Node &node) {
  Dims shape = node.getShape(0), kept;
  Shape axes = node.has(1) ? node.getInts(1, "the axes") : Shape();
  for (int64_t &axis : axes) {
    axis = node.resolveAxis(axis, shape.size());
    shape[axis] = 1;
  }
  node.expectShape(0, "the input", shape);
  node.require(node.has(1) || shape.isStatic(),
               "it needs axes for an input whose shape changes during a run");
  for (auto [axis, size] : llvm::enumerate(shape))
    if (node.has(1) ? !llvm::is_contained(axes, axis) : size != 1)
      kept.push_back(size);
  return node.input(0).reshape(kept);
}

static Results buildExpandDims(Node &node) {
  return node.input(0).expand(node.getAxis(1, getRank(node) + 1));
}

static Results buildTranspose(Node &node) {
  return node.input(0).transpose(
      node.has(1) ? node.getInts(1, "the permutation")
                  : Shape(llvm::reverse(axesBetween(0, getRank(node)))));
}

static Results buildConcatenation(Node &node) {
  size_t count = node.countInputs() - 1;
  Values parts;
  for (size_t index : llvm::seq(count))
    parts.push_back(node.input(index));
  return node.concat(parts,
                     node.getInt(count, "the axis", 0, getRank(node) - 1));
}

static Results buildPack(Node &node) {
  Dims shape = node.getShape(1);
  int64_t axis = node.getInt(0, "the axis", 0, std::ssize(shape));
  Values parts;
  for (size_t index = 1; index < node.countInputs(); ++index) {
    node.expectShape(index, "each input", shape);
    parts.push_back(node.input(index).expand(axis));
  }
  return node.concat(parts, axis);
}

static Results buildSplit(Node &node) {
  int64_t axis = node.getAxis(1, getRank(node)), count = node.countOutputs();
  node.getInt(2, "the number of parts", count, count);
  Dim length = node.divide(node.getShape(0)[axis], count, "the axis's size");
  Expr x = node.input(0);
  Values parts;
  for (int64_t part : llvm::seq(count))
    parts.push_back(x.slice(axis, part * length, length));
  return parts;
}

static Results buildSlice(Node &node) {
  Dims starts = node.getDims(1, "the begin", {getRank(node)});
  Dims sizes = node.getDims(2, "the size", {getRank(node)});
  for (auto [start, size, length] :
       llvm::zip(starts, sizes, node.getShape(0))) {
    node.checkRange(start, 0, length, "a begin");
    size = orIfOpen(node, size, length - start);
  }
  return node.slice(node.input(0), starts, sizes);
}

static Results buildStridedSlice(Node &node) {
  int64_t rank = getRank(node);
  Dims begins = node.getDims(1, "the begin", {rank});
  Dims ends = node.getDims(2, "the end", {rank});
  node.expectShape(3, "the strides", {rank});
  Shape strides = node.getInts(3, "the strides");
  if (!node.require(!llvm::is_contained(strides, 0), "a stride cannot be 0"))
    return {};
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
  return node.reshape(node.slice(node.input(0), starts, sizes, strides), shape);
}

static Results buildGather(Node &node) {
  int64_t axis = node.getAxis(1, getRank(node));
  Value indices = node.input(2);
  node.checkRange(indices, 0, node.getShape(0)[axis] - 1, "an index");
  return take(node, node.input(0), indices, axis);
}

static Results buildTile(Node &node) {
  Dims multiples = node.getDims(1, "the multiples", {getRank(node)});
  Dims single, repeated, merged;
  for (auto [multiple, size] : llvm::zip(multiples, node.getShape(0))) {
    if (multiple != 1) {
      single.push_back(1);
      repeated.push_back(multiple);
    }
    single.push_back(size);
    repeated.push_back(size);
    merged.push_back(multiple * size);
  }
  return node.input(0).reshape(single).broadcast(repeated).reshape(merged);
}

static Results buildReverse(Node &node) {
  node.expectShape(1, "the axis", {1});
  int64_t axis = node.getInt(1, "the axis", 0, getRank(node) - 1);
  Dim size = node.getShape(0)[axis];
  return node.input(0).slice(axis, size - 1, size, -1);
}

static Results pad(Node &node, PadMode mode, Value filler) {
  Dims low, high;
  for (auto [index, amount] :
       llvm::enumerate(node.getDims(1, "the paddings", {getRank(node), 2})))
    (index % 2 ? high : low).push_back(amount);
  return node.make<PadOp>(node.input(0), filler, mode, low, high);
}

static Results buildPad(Node &node) {
  const Operand &operand = node.describeInput(0);
  Expr filler = node.input(2);
  if (filler && operand.isQuantized())
    filler = (filler.toReal() - Dim(operand.zeroPoint)) * operand.scale;
  return pad(node, PadMode::Constant, filler);
}

static Results buildMirrorPad(Node &node) {
  bool repeatsEdge = node.getInt(2, "the mode", 0, 1) == 1;
  return pad(node, repeatsEdge ? PadMode::Symmetric : PadMode::Reflect, {});
}

static Results buildChannelShuffle(Node &node) {
  Dims shape = node.getShape(0);
  int64_t groups = node.getInt(1, "the number of groups", 1);
  int64_t axis = node.getAxis(2, shape.size());
  Dims split{shape.takeFront(axis).product(), groups,
             node.divide(shape[axis], groups, "the axis's size"),
             shape.dropFront(axis + 1).product()};
  return node.input(0).reshape(split).transpose({0, 2, 1, 3}).reshape(shape);
}

static Results buildFill(Node &node) {
  Dims shape = readShape(node, 0);
  return node.input(1).broadcast(shape);
}

static Results buildRank(Node &node) {
  return node.integers(node.getI32Type(), {}, getRank(node));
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
