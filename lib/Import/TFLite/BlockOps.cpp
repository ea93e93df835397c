// Ops that move blocks of pixels to or from the depth or the batch. Each splits
// some axes, transposes, and merges axes again.

#include "OpTable.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;

namespace nn::tflite {

static Value regroup(Node &node, Value input, ArrayRef<int64_t> split,
                     ArrayRef<int64_t> permutation, ArrayRef<int64_t> merged) {
  return node.reshape(node.transpose(node.reshape(input, split), permutation),
                      merged);
}

static LogicalResult emitIndivisible(Node &node, Value input,
                                     ArrayRef<int64_t> block) {
  return node.error() << formatList(shapeOf(input))
                      << " cannot be divided into blocks of "
                      << formatList(block);
}

static LogicalResult buildDepthToSpace(Node &node) {
  Value input = node.input(0);
  int64_t block = node.options<DepthToSpaceOptions>().block_size();
  if (failed(node.checkRank(input, "the input", 4)))
    return failure();
  ArrayRef<int64_t> shape = shapeOf(input);
  if (block < 1 || shape[3] % (block * block) != 0)
    return emitIndivisible(node, input, {block, block});
  int64_t depth = shape[3] / (block * block);
  return node.yield(
      regroup(node, input, {shape[0], shape[1], shape[2], block, block, depth},
              {0, 1, 3, 2, 4, 5},
              {shape[0], shape[1] * block, shape[2] * block, depth}));
}

static LogicalResult buildSpaceToDepth(Node &node) {
  Value input = node.input(0);
  int64_t block = node.options<SpaceToDepthOptions>().block_size();
  if (failed(node.checkRank(input, "the input", 4)))
    return failure();
  ArrayRef<int64_t> shape = shapeOf(input);
  if (block < 1 || shape[1] % block != 0 || shape[2] % block != 0 ||
      !isWithinLimits({block, block, shape[3]}))
    return emitIndivisible(node, input, {block, block});
  int64_t height = shape[1] / block, width = shape[2] / block;
  return node.yield(regroup(
      node, input, {shape[0], height, block, width, block, shape[3]},
      {0, 1, 3, 2, 4, 5}, {shape[0], height, width, block * block * shape[3]}));
}

namespace {
/// The operands of SPACE_TO_BATCH_ND and BATCH_TO_SPACE_ND.
struct Blocks {
  /// For the spatial axes, which follow the batch.
  Shape sizes;
  /// What is padded or cropped, for every axis.
  Shape low, high;

  /// From [batch, count 0, block 0, count 1, block 1, ..., other axes]
  /// to [block 0, block 1, ..., batch, count 0, count 1, ..., other axes].
  Shape getPermutationToBatch() const {
    int64_t spatial = std::ssize(sizes);
    Shape permutation;
    for (int64_t axis = 0; axis < spatial; ++axis)
      permutation.push_back(2 * axis + 2);
    permutation.push_back(0);
    for (int64_t axis = 0; axis < spatial; ++axis)
      permutation.push_back(2 * axis + 1);
    llvm::append_range(permutation,
                       llvm::seq(2 * spatial + 1, std::ssize(low) + spatial));
    return permutation;
  }
};
} // namespace

static FailureOr<Blocks> readBlocks(Node &node, StringRef marginsRole) {
  ArrayRef<int64_t> shape = shapeOf(node.input(0));
  FailureOr<Shape> sizes = node.getInts(1, "the block shape");
  if (failed(sizes) || failed(node.checkAtLeast(*sizes, "the block shape", 1)))
    return failure();
  if (sizes->size() >= shape.size() || !isWithinLimits(*sizes) ||
      countElements(*sizes) > kMaxDimension)
    return emitIndivisible(node, node.input(0), *sizes);
  FailureOr<Shape> margins = node.getInts(2, marginsRole, 2 * sizes->size());
  if (failed(margins) || failed(node.checkAtLeast(*margins, marginsRole, 0)))
    return failure();
  Blocks blocks{*sizes, Shape(shape.size(), 0), Shape(shape.size(), 0)};
  for (auto [index, margin] : llvm::enumerate(*margins))
    (index % 2 ? blocks.high : blocks.low)[index / 2 + 1] = margin;
  return blocks;
}

static LogicalResult buildSpaceToBatch(Node &node) {
  FailureOr<Blocks> blocks = readBlocks(node, "the paddings");
  if (failed(blocks))
    return failure();
  Value padded = node.padWithZeros(node.input(0), blocks->low, blocks->high);
  if (!padded)
    return failure();
  ArrayRef<int64_t> shape = shapeOf(padded);
  Shape split{shape[0]}, merged(shape);
  merged[0] *= countElements(blocks->sizes);
  for (auto [axis, block] : llvm::enumerate(blocks->sizes)) {
    if (shape[axis + 1] % block != 0)
      return emitIndivisible(node, padded, blocks->sizes);
    merged[axis + 1] /= block;
    split.append({merged[axis + 1], block});
  }
  llvm::append_range(split, shape.drop_front(blocks->sizes.size() + 1));
  return node.yield(
      regroup(node, padded, split, blocks->getPermutationToBatch(), merged));
}

static LogicalResult buildBatchToSpace(Node &node) {
  FailureOr<Blocks> blocks = readBlocks(node, "the crops");
  if (failed(blocks))
    return failure();
  Value input = node.input(0);
  Shape merged(shapeOf(input)), split = blocks->sizes;
  if (merged[0] % countElements(blocks->sizes) != 0)
    return emitIndivisible(node, input, blocks->sizes);
  merged[0] /= countElements(blocks->sizes);
  split.append(merged);
  for (auto [axis, block] : llvm::enumerate(blocks->sizes))
    merged[axis + 1] *= block;
  Value whole =
      regroup(node, input, split,
              invertPermutationVector(blocks->getPermutationToBatch()), merged);
  for (auto [size, low, high] : llvm::zip(merged, blocks->low, blocks->high))
    size -= low + high;
  return node.yield(node.slice(whole, blocks->low, merged));
}

ArrayRef<OpEntry> getBlockOps() {
  static const OpEntry ops[] = {
      {"BATCH_TO_SPACE_ND", {3}, buildBatchToSpace},
      {"DEPTH_TO_SPACE", {1}, buildDepthToSpace},
      {"SPACE_TO_BATCH_ND", {3}, buildSpaceToBatch},
      {"SPACE_TO_DEPTH", {1}, buildSpaceToDepth},
  };
  return ops;
}

} // namespace nn::tflite
