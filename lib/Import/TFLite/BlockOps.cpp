// Ops that move blocks of pixels to or from the depth or the batch. Each splits
// some axes, transposes, and merges axes again.

#include "OpTable.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;

namespace nn::tflite {

static Value regroup(Node &node, Value input, const Dims &split,
                     ArrayRef<int64_t> permutation, const Dims &merged) {
  return node.reshape(node.transpose(node.reshape(input, split), permutation),
                      merged);
}

static std::string explainIndivisible(Value input, ArrayRef<int64_t> block) {
  return formatList(dimsOf(input)) + " cannot be divided into blocks of " +
         formatList(block);
}

/// Divides `size`, which is one of `input`, by a product of `block`'s sizes.
static LogicalResult divide(Node &node, Dim &size, Dim divisor, Value input,
                            ArrayRef<int64_t> block) {
  if (llvm::any_of(block, [](int64_t side) { return side < 1; }))
    return node.error() << explainIndivisible(input, block);
  Dim whole = std::exchange(size, floorDiv(size, divisor));
  return node.requireEqual({whole}, {size * divisor},
                           explainIndivisible(input, block));
}

static LogicalResult buildDepthToSpace(Node &node) {
  Value input = node.input(0);
  int64_t block = node.options<DepthToSpaceOptions>().block_size();
  if (failed(node.checkRank(input, "the input", 4)))
    return failure();
  Dims shape = dimsOf(input);
  Dim depth = shape[3];
  if (failed(divide(node, depth, block * block, input, {block, block})))
    return failure();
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
  Dims shape = dimsOf(input);
  Dim height = shape[1], width = shape[2];
  if (failed(divide(node, height, block, input, {block, block})) ||
      failed(divide(node, width, block, input, {block, block})))
    return failure();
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
  Dims low, high;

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
  Dims shape = dimsOf(node.input(0));
  FailureOr<Shape> sizes = node.getInts(1, "the block shape");
  if (failed(sizes) || failed(node.checkAtLeast(*sizes, "the block shape", 1)))
    return failure();
  if (sizes->size() >= shape.size() || !isWithinLimits(*sizes) ||
      countElements(*sizes) > kMaxDimension)
    return node.error() << explainIndivisible(node.input(0), *sizes);
  FailureOr<Dims> margins = node.getDims(2, marginsRole, 2 * sizes->size());
  if (failed(margins) || failed(node.requireSizes(*margins, marginsRole)))
    return failure();
  Blocks blocks{*sizes, Dims(shape.size(), 0), Dims(shape.size(), 0)};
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
  Dims shape = dimsOf(padded), split{shape[0]}, merged = shape;
  merged[0] *= countElements(blocks->sizes);
  for (auto [axis, block] : llvm::enumerate(blocks->sizes)) {
    if (failed(divide(node, merged[axis + 1], block, padded, blocks->sizes)))
      return failure();
    split.append({merged[axis + 1], block});
  }
  llvm::append_range(split, shape.dropFront(blocks->sizes.size() + 1));
  return node.yield(
      regroup(node, padded, split, blocks->getPermutationToBatch(), merged));
}

static LogicalResult buildBatchToSpace(Node &node) {
  FailureOr<Blocks> blocks = readBlocks(node, "the crops");
  if (failed(blocks))
    return failure();
  Value input = node.input(0);
  Dims merged = dimsOf(input), split = blocks->sizes;
  if (failed(divide(node, merged[0], countElements(blocks->sizes), input,
                    blocks->sizes)))
    return failure();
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
