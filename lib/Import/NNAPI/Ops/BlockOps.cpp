// Moves of blocks of pixels, to and from the depth or the batch.

#include "Import/NNAPI/OpTable.h"
#include "nn/Builders/Blocks.h"

using namespace mlir;

namespace nn::nnapi {

static void checkSides(Node &node, Value image, ArrayRef<int64_t> block) {
  node.divide(dimsOf(image)[1], block[0], "the height");
  node.divide(dimsOf(image)[2], block[1], "the width");
}

template <bool isToDepth>
static LogicalResult buildDepthMove(Node &node) {
  int64_t block = node.getInt(1, "the block size", 1);
  Value image = node.image(0, 2);
  if (node.hasFailed())
    return failure();
  if (isToDepth)
    checkSides(node, image, {block, block});
  else
    node.divide(dimsOf(image)[3], block * block, "the depth");
  return node.yield(node.toLayout(
      (isToDepth ? moveSpaceToDepth : moveDepthToSpace)(node, image, block),
      2));
}

static Shape getBlock(Node &node) {
  node.expectShape(1, "the block shape", {2});
  Shape block = node.getInts(1, "the block shape");
  node.require(llvm::all_of(block, [](int64_t side) { return side > 0; }),
               "the block shape " + formatList(block) + " must be positive");
  return block;
}

static LogicalResult buildSpaceToBatch(Node &node) {
  Shape block = getBlock(node);
  Dims pads = node.getDims(2, "the paddings", {2, 2});
  Value padded = node.padWithZeros(node.image(0, 3), {0, pads[0], pads[2], 0},
                                   {0, pads[1], pads[3], 0});
  if (node.hasFailed())
    return failure();
  checkSides(node, padded, block);
  return node.yield(node.toLayout(moveSpaceToBatch(node, padded, block), 3));
}

static LogicalResult buildBatchToSpace(Node &node) {
  Shape block = getBlock(node);
  node.divide(node.getShape(0)[0], Dims(block).product(), "the batch");
  return node.yield(
      node.toLayout(moveBatchToSpace(node, node.image(0, 2), block), 2));
}

ArrayRef<OpEntry> getBlockOps() {
  static const OpEntry ops[] = {
      {ANEURALNETWORKS_BATCH_TO_SPACE_ND, buildBatchToSpace},
      {ANEURALNETWORKS_DEPTH_TO_SPACE, buildDepthMove<false>},
      {ANEURALNETWORKS_SPACE_TO_BATCH_ND, buildSpaceToBatch},
      {ANEURALNETWORKS_SPACE_TO_DEPTH, buildDepthMove<true>},
  };
  return ops;
}

} // namespace nn::nnapi
