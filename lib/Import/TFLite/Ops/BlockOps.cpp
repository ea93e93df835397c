// Ops that move blocks of pixels to or from the depth or the batch.

#include "Import/TFLite/OpTable.h"
#include "nn/Builders/Blocks.h"

using namespace mlir;

namespace nn::tflite {

static std::string explainIndivisible(Value input, ArrayRef<int64_t> block) {
  return formatList(dimsOf(input)) + " cannot be divided into blocks of " +
         formatList(block);
}

/// `size` is one of `input`, and `divisor` a product of `block`'s sizes.
static LogicalResult checkDivides(Node &node, Dim size, Dim divisor,
                                  Value input, ArrayRef<int64_t> block) {
  if (llvm::any_of(block, [](int64_t side) { return side < 1; }))
    return node.error() << explainIndivisible(input, block);
  return node.requireEqual({size}, {floorDiv(size, divisor) * divisor},
                           explainIndivisible(input, block));
}

static LogicalResult buildDepthToSpace(Node &node) {
  Value input = node.input(0);
  int64_t block = NN_OPTION(node.options<DepthToSpaceOptions>(), block_size);
  if (failed(node.checkRank(input, "the input", 4)))
    return failure();
  if (failed(checkDivides(node, dimsOf(input)[3], block * block, input,
                          {block, block})))
    return failure();
  return node.yield(moveDepthToSpace(node, input, block));
}

static LogicalResult buildSpaceToDepth(Node &node) {
  Value input = node.input(0);
  int64_t block = NN_OPTION(node.options<SpaceToDepthOptions>(), block_size);
  if (failed(node.checkRank(input, "the input", 4)))
    return failure();
  for (Dim size : dimsOf(input).slice(1, 2))
    if (failed(checkDivides(node, size, block, input, {block, block})))
      return failure();
  return node.yield(moveSpaceToDepth(node, input, block));
}

namespace {
/// The operands of SPACE_TO_BATCH_ND and BATCH_TO_SPACE_ND.
struct Blocks {
  /// For the spatial axes, which follow the batch.
  Shape sizes;
  /// What is padded or cropped, for every axis.
  Dims low, high;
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
  for (auto [axis, block] : llvm::enumerate(blocks->sizes))
    if (failed(checkDivides(node, dimsOf(padded)[axis + 1], block, padded,
                            blocks->sizes)))
      return failure();
  return node.yield(moveSpaceToBatch(node, padded, blocks->sizes));
}

static LogicalResult buildBatchToSpace(Node &node) {
  FailureOr<Blocks> blocks = readBlocks(node, "the crops");
  if (failed(blocks))
    return failure();
  Value input = node.input(0);
  if (failed(checkDivides(node, dimsOf(input)[0], countElements(blocks->sizes),
                          input, blocks->sizes)))
    return failure();
  Value whole = moveBatchToSpace(node, input, blocks->sizes);
  if (!whole)
    return failure();
  Dims merged = dimsOf(whole);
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
